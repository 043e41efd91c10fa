"""Real files. These tests are skipped unless the environment variable SAPWOOD_CORPUS names a folder of them.

The folder holds MANIFEST.tsv, with a row for each file and these columns: `path`, from the folder; the counts
`triangles`, `blend_triangles` and `nodes`; and `extensions`, the names of the glTF extensions that the file uses.
"""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import viewer
from viewer.app.output.scene_info import summarize
from viewer.scene.model import Choice


def read_manifest():
    """The rows, each with the absolute path of its file added as `file`."""
    folder = os.environ.get("SAPWOOD_CORPUS")
    if not folder:
        return []
    corpus = Path(folder).resolve()
    lines = (corpus / "MANIFEST.tsv").read_text("utf-8").splitlines()
    return [row | {"file": corpus / row["path"]} for row in csv.DictReader(lines, delimiter="\t")]


ROWS = read_manifest()


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=[row["path"].partition("/")[0] for row in rows])


@each(ROWS)
def test_it_has_the_manifests_counts_and_draws(row):
    scene = viewer.load(row["file"])
    pose = scene.pose(Choice(), None)
    summary = summarize(scene, pose)
    if any("all root nodes are shown" in note for note in scene.notes):  # the manifest counts only what scenes list
        listed = [scene.meshes[node.mesh].primitives for node in scene.nodes if node.mesh is not None]
        row = row | {"triangles": sum(len(each.elements) for primitives in listed for each in primitives)}
    counted = ("triangles", "blend_triangles", "nodes")
    assert [summary[name] for name in counted] == [int(row[name]) for name in counted]
    assert not [note for note in scene.notes if "left out" in note]
    seen = viewer.render(scene, (96, 72), background="ff00ff", time=0.4 if scene.clips else None)
    assert (seen != (255, 0, 255)).any() == bool(len(pose.boxes))


@each([row for row in ROWS if int(row["blend_triangles"]) or "transmission" in row["extensions"]])
def test_bsp_order_agrees_with_peeling_from_all_round(row):
    scene = viewer.load(row["file"])
    pose = scene.pose(Choice(), None)
    corners = pose.boxes[pose.draw_list.transparent_parts].reshape(-1, 3)
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    size = np.linalg.norm(np.ptp(corners, axis=0))
    rng = np.random.default_rng(0)
    wrong = 0
    covered = 0
    for distance in (0.1, 0.3, 0.6, 0.9, 0.9, 1.2):
        direction = rng.normal(size=3)
        eye = middle + direction / np.linalg.norm(direction) * size * distance
        view = {"eye": eye, "target": middle, "fov": 50, "samples": 1}
        bsp, peel = (
            viewer.render(scene, (240, 180), transparency=mode, **view).astype(int) for mode in ("bsp", "peel")
        )
        wrong += (np.abs(bsp - peel).max(axis=2) > 5).sum()
        covered += (peel != (0x27, 0x2C, 0x35)).any(axis=2).sum()
    assert wrong <= 0.001 * covered
