"""The figures of GCIPL norms in words."""

from vfdesk.clinic.model_text.figure import FigureWording, Metrics, TextTable, figure

Lines = list[tuple[str, ...]]

_LABELS = {
    "healthy_specificity": ("Healthy eyes: points not flagged", ".1%"),
    "defect_sensitivity": ("Glaucoma: defective points flagged (sensitivity)", ".1%"),
    "defect_specificity": ("Glaucoma: intact points not flagged (specificity)", ".1%"),
    "concordance": ("Eyes with a defect: two contiguous points agree", ".0%"),
    "thin_without_defect": ("Glaucoma without a central defect: two contiguous flags", ".0%"),
    "defect_share": ("Glaucoma: points with a repeatable defect", ".1%"),
}
_ACCURACY = {
    "defect_sensitivity": "Sensitivity",
    "defect_specificity": "Specificity",
    "healthy_specificity": "Healthy specificity",
}
_LIMITS = {5: "5th percentile", 1: "1st percentile", "youden": "Youden"}


def _tables(metrics: Metrics) -> list[TextTable]:
    def method(entry: Metrics) -> str:
        by = f"Clusters, d′ {entry['separation']:g}" if entry["separation"] else "Points"
        return f"{by}, {_LIMITS[entry['limit']]}"

    def cluster(entry: Metrics) -> str:
        return f"d′ {entry['separation']:g}, cluster {entry['cluster']}"

    methods, clusters = metrics.get("limit_methods", []), metrics.get("clusters", [])
    shown = {
        key: name for key, name in (_ACCURACY | {"concordance": "Concordance"}).items() if key in metrics
    }
    accuracy = {key: name for key, name in _ACCURACY.items() if key in metrics}
    by_method: Lines = [(method(one), *(figure(one, key, ".2f") for key in shown)) for one in methods]
    gains: Lines = [
        (method(one), *(figure(one, f"{key}_gain", "+.3f") for key in accuracy))
        for one in methods
        if one["separation"] and one["limit"] != "youden"
    ]
    by_cluster: Lines = [
        (
            cluster(one),
            *(" / ".join(figure(one[f"limit_{p}"], key, ".2f", False) for p in (5, 1)) for key in accuracy),
        )
        for one in clusters
    ]
    curves: Lines = [
        (
            cluster(one),
            str(one["defective_points"]),
            figure(one, "auc", ".2f"),
            figure(one, "auc_less_central", "+.2f"),
            f"{one['youden_um']:.1f}",
            f"{one['youden_percentile']:.2f}",
        )
        for one in clusters
        if "auc" in one
    ]
    limits: Lines = [
        (
            cluster(one),
            *(figure(one, key, ".1f") for key in ("mean_um", "limit_5_um", "limit_1_um")),
            f"{figure(one, 'um_per_decade', '+.1f')}, {one['ageing']}",
        )
        for one in metrics.get("cluster_limits", [])
    ]
    return [
        TextTable(("Limits", *shown.values()), by_method),
        TextTable(("Clusters less points", *accuracy.values()), gains),
        TextTable(("At the 5th / 1st percentile", *accuracy.values()), by_cluster),
        TextTable(("ROC", "Defects", "AUC", "Less the most central", "Youden, µm", "Its percentile"), curves),
        TextTable(("At age 50, µm", "Mean", "5th percentile", "1st percentile", "A decade"), limits),
    ]


def _comparison_text(name: str, comparison: Metrics) -> str:
    """Gives no verdict, since limits that flag more are more sensitive and less specific."""
    parts = (
        f"{label}: {comparison[key]:.2f} against {comparison[f'other_{key}']:.2f}, "
        f"a paired difference of {figure(comparison, f'{key}_difference', '+.2f')}."
        for key, label in _ACCURACY.items()
        if key in comparison
    )
    eyes = f"the same {comparison['examples']} scans of {comparison['patients']} patients"
    return " ".join([f"{name} against {comparison['other']}, on {eyes}.", *parts])


WORDING = FigureWording(_LABELS, _tables, _comparison_text)
