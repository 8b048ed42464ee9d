"""Faster ways to the split that sorting finds. Each stays only while its benchmark shows a gain of 10%."""
