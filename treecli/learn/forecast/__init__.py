"""Forecasts: a baseline of trend and seasons, a booster for what that misses, and a backtest to weigh them."""
