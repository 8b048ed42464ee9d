"""`make bench`: reasons for many rows, beside shap's TreeExplainer on the very same trees."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shap
import tables
from report import print_setting, print_table

import treecli

TREES = 100


def for_shap(model: treecli.Model) -> dict[str, Any]:
    """Its trees, whose output is the number or the positive class's probability."""
    names, trees = model.features, []
    output = model.classes and list(map(str, model.classes)).index(model.summary()["decision"]["positive"])
    for number in range(1, TREES + 1):
        nodes = model.show(tree=number)["nodes"]
        yes, no = (np.array([node.get(side, -1) for node in nodes]) for side in ("yes", "no"))
        values = [node["proba"][output] if model.classes else node["prediction"] for node in nodes]
        trees.append(
            {
                "children_left": yes,
                "children_right": no,
                "children_default": no,
                "features": np.array([names.index(node["feature"]) if "feature" in node else -1 for node in nodes]),
                "thresholds": np.array([node.get("threshold", 0.0) for node in nodes]),
                "values": np.array(values)[:, None] / TREES,
                "node_sample_weight": np.array([node["weight"] for node in nodes]),
            }
        )
    return {"trees": trees}


def timed(action: Callable[..., Any], *given: Any, **named: Any) -> tuple[float, float, Any]:
    """Seconds on the clock and on all cores together, and the result."""
    start, used = time.perf_counter(), time.process_time()
    result = action(*given, **named)
    return time.perf_counter() - start, time.process_time() - used, result


def rows() -> Iterator[list[str]]:
    for name, (train, test), count, options in (
        ("10,000 × 28, two classes, full depth", tables.synthetic(10_000, 28), 500, {"min_samples_leaf": 1}),
        ("the same, depth 6", tables.synthetic(10_000, 28), 10_000, {"min_samples_leaf": 1, "max_depth": 6}),
        ("diamonds, 10 rows a leaf", tables.coded_diamonds(), 500, {"min_samples_leaf": 10}),
    ):
        model = treecli.fit(train, "target", n_trees=TREES, max_features="sqrt", cv=0, **options)
        new, explainer = test[model.features][:count], shap.TreeExplainer(for_shap(model))
        seconds, used, ours = timed(model.predict_frame, new, reasons=3)
        peer_seconds, peer_used, theirs = timed(explainer.shap_values, new.to_numpy(float), check_additivity=False)
        largest = theirs[np.arange(count), (theirs if model.classes else np.abs(theirs)).argmax(axis=1)]
        np.testing.assert_allclose(ours["effect_1"].fillna(0), largest.clip(0 if model.classes else None), atol=1e-6)
        if seconds >= peer_seconds:
            raise SystemExit(f"FAILED: shap is faster on {name}")
        ratios = (f"{ratio:.1f} ×" for ratio in (peer_seconds / seconds, peer_used / used))
        yield [name, f"{model.summary()['leaves']:,}", f"{count:,}", f"{seconds:.2f} / {peer_seconds:.2f}", *ratios]


if __name__ == "__main__":
    print_setting(["treecli", "shap"])
    header = ["forest", "leaves", "rows", "seconds, treecli / shap", "faster by", "in processor time"]
    print_table("Reasons", header, rows())
