"""The sections on the data, the statistics and the relations among oxides."""

from functools import partial

import polars as pl

from relicglass.report import plots
from relicglass.report.blocks import Block, Chart, Section, Table
from relicglass.report.plots.style import COLOURS
from relicglass.report.sections.layout import largest, panels_of, say_which
from relicglass.study.association import Associations
from relicglass.study.overview import Overview
from relicglass.study.relations import Relations
from relicglass.study.statistics import KEPT_OXIDES, LEAST_VARIANCE, Statistics

_MOST_HISTOGRAMS = 24


def data_section(overview: Overview) -> Section:
    return Section(
        "Data",
        "An oxide that was not detected counts as 0. One that was not measured is not counted.",
        [
            Table("Groups", "The analyses that the study rests on.", overview.groups),
            Table("Rows set aside", "Rows are counted from 1, below the header.", overview.set_aside),
        ],
    )


def statistics_section(statistics: Statistics) -> Section:
    histograms = statistics.histograms[:_MOST_HISTOGRAMS]
    groups = histograms[0].groups
    stacked = 1 < len(groups) <= len(COLOURS)
    blocks: list[Block] = [
        Chart(
            "histograms",
            f"The distribution of each oxide{', stacked by group' * stacked}."
            + say_which(histograms, statistics.histograms, "first", "oxides"),
            [partial(plots.histogram, counts, legend=False) for counts in histograms],
            columns=4,
            panel_height=1.6,
            legend=groups if stacked else (),
        ),
        Chart(
            "group-means",
            "The mean of each oxide in each group.",
            [partial(plots.group_means, statistics.descriptives)] if 1 < len(groups) <= 120 else [],
            panel_height=1.0 + len(groups) * (0.35 if len(groups) <= 16 else 0.17),
        ),
        Table(
            "Descriptive statistics",
            "Skewness and excess kurtosis are corrected for the sample's size, as in SPSS.",
            statistics.descriptives,
        ),
        Table(
            "Changes with weathering",
            "Welch's test on one mean for each relic; q is the false discovery rate within the type.",
            statistics.changes,
        ),
    ]
    if statistics.associations:
        blocks += _associations(statistics.associations)
    if statistics.selection is not None:
        rule = f"Up to {KEPT_OXIDES} of the strongest oxides are kept"
        panels = [partial(plots.selection, statistics.selection, s) for s in ("spearman", "information_gain")]
        blocks += [
            Chart(
                "selection",
                f"The oxides that tell the types apart. {rule}, and shown in blue.",
                panels,
                columns=2,
                panel_height=0.8 + 0.18 * len(statistics.selection),
            ),
            Table(
                "Selection of oxides",
                f"{rule}, or those with a variance above {LEAST_VARIANCE}. With more than two types, Spearman's"
                " ρ is the strongest of one type against the rest. The classifiers do not use this table:"
                " they select again inside each fold.",
                statistics.selection,
            ),
        ]
    return Section("Statistics", "The oxides in each group, and what goes with type and weathering.", blocks)


def _associations(tested: Associations) -> list[Block]:
    first = tested.tests["first"][0]
    counts = tested.counts.filter(pl.col("first") == first)
    drawn = counts["first_category"].n_unique() <= len(COLOURS)
    sizes = counts.group_by("second", maintain_order=True).agg(pl.col("second_category").n_unique())
    sizes = sizes.filter(pl.col("second_category") <= 20, drawn)
    return [
        Chart(
            "associations",
            f"The relics' {first} against their other attributes, with Cramér's V and the number of relics.",
            [partial(plots.association, tested, first, second) for second in sizes["second"]],
            columns=2,
            panel_height=1.2 + 0.17 * max(sizes["second_category"], default=0),
        ),
        Table(
            "Chi-square tests",
            "Each relic counts once, with no continuity correction. Where an expected count is under 5, use"
            " the permutation p. Spearman's ρ ranks categories by their names, so it means little for a"
            " colour or any other attribute with more than two unordered categories.",
            tested.tests,
        ),
        Table("Cross tables", "The counts behind the chi-square tests.", tested.counts),
    ]


def relations_section(relations: Relations) -> Section:
    trees = largest(relations.trees, lambda tree: tree.analyses)
    height = 1.0 + 0.17 * max(len(tree.oxides) for tree in trees)
    which = say_which(trees, relations.trees, "largest", "groups")
    method = {"ward": "Ward's method", "average": "average linkage on squared distances"}[relations.method]
    clusters = [
        {
            "group": tree.group,
            "analyses": tree.analyses,
            "k": len(tree.clusters),
            "silhouette": tree.silhouettes[len(tree.clusters)],
            "clusters": " | ".join(" ".join(cluster) for cluster in tree.clusters),
            "constant": " ".join(tree.constant),
        }
        for tree in relations.trees
    ]
    curves = [
        {"group": tree.group} | {f"k = {k}": score for k, score in tree.silhouettes.items()}
        for tree in relations.trees
    ]
    correlations = [
        (tree.group, first, second, tree.correlations[i, j])
        for tree in relations.trees
        for i, first in enumerate(tree.oxides)
        for j, second in enumerate(tree.oxides[:i])
    ]
    return Section(
        "Relations among oxides",
        f"Within each group, the z-scored oxides are clustered by {method}, so those that rise and fall"
        " together join first. Oxides share a fixed total, which by itself makes the large ones correlate"
        " negatively with the rest.",
        [
            Chart(
                "dendrograms",
                f"Colours mark the clusters.{which}",
                panels_of(trees, plots.dendrogram),
                2,
                height,
            ),
            Table(
                "Clusters of oxides", "A silhouette near 1 means distinct clusters.", pl.DataFrame(clusters)
            ),
            Table(
                "Silhouettes of oxide clusters",
                "The mean silhouette for each number of clusters.",
                pl.DataFrame(curves, infer_schema_length=None),
            ),
            Chart(
                "correlations",
                f"Correlations of the oxides, in the dendrograms' order.{which}",
                panels_of(trees, plots.correlations),
                columns=2,
                panel_height=height + 0.3,
            ),
            Table(
                "Correlations",
                "Pearson's r within each group.",
                pl.DataFrame(correlations, ["group", "first", "second", "r"], orient="row"),
            ),
            Table(
                "Correlations that differ",
                "Fisher's z test that a pair of oxides has one correlation in all groups; q is the false"
                " discovery rate. It assumes normal, independent analyses, so treat it as a ranking. An oxide"
                " counts in a group where half the analyses detect it.",
                relations.differences,
            ),
            Table(
                "Distances between groups",
                "The root mean square difference of two groups' correlations.",
                relations.distances,
            ),
        ],
    )
