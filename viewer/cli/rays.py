"""`sapwood tree --rays`: the check of a tracer's rays, as data and in words."""

from pathlib import Path
from typing import Any

from viewer.base.errors import printable
from viewer.formats.ray_files import open_rays
from viewer.trees.captured.check import check_rays
from viewer.trees.captured.wording import cost_in_words, hits_in_words
from viewer.trees.tree import Tree

RAYS_SHOWN = 3


def check_file(path: str | Path, tree: Tree) -> dict[str, Any]:
    return check_rays(open_rays(Path(path)), tree).report()


def rays_in_words(report: dict[str, Any]) -> str:
    rows = [("rays", f"{report['count']:,}")]
    for number, ray in enumerate(report["costliest"][:RAYS_SHOWN]):
        rows.append(("" if number else "costliest rays", f"ray {ray['ray']}: {cost_in_words(ray)}"))
    for group in report["causes"]:
        rows.append(("wrong", f"{group['title']} ({group['count']:,}). {group['advice']}"))
        rows += [("", f"ray {ray['ray']}: {hits_in_words(ray)}") for ray in group["rays"][:RAYS_SHOWN]]
    if report["checked"]:
        rows.append(("wrong rays", f"{report['wrong']:,}" if report["wrong"] else "none"))
    else:
        rows.append(("wrong rays", "not checked, since the file has no `triangle` or `t`"))
    return "".join(printable(f"{name:<22} {text}") + "\n" for name, text in rows)
