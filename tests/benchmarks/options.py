"""What the command line asked for, which every section is given."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import timed
from scene_writer import SceneWriter

#: The share of its usual size that a generated scene has in a quick run.
QUICK_SCALE = 0.01


@dataclass(frozen=True)
class Options:
    folder: Path  # for generated scenes; it is deleted after the run
    files: list[tuple[str, Path]]  # the real models, with their names
    against: Path | None
    embree: Path  # the prefix that Embree 4 is installed under
    only: list[str]
    samples: list[int]
    seed: int
    quick: bool

    @property
    def size(self):
        """The width and height of every picture."""
        return (160, 90) if self.quick else (1280, 720)

    @property
    def aspect(self):
        return self.size[0] / self.size[1]

    @property
    def scale(self):
        return QUICK_SCALE if self.quick else 1

    def repeats(self, usual):
        return 1 if self.quick else usual

    def timed(self, work, repeats=5):
        return timed(work, self.repeats(repeats))

    def rng(self):
        return np.random.default_rng(self.seed)

    def wants(self, name):
        return not self.only or any(word in name for word in self.only)

    def generate(self, fill, scale=1):
        """The file of a generated scene, which is written once in a run. `fill` takes a writer, an rng and a scale."""
        path = self.folder / f"{fill.__name__}-{scale}.glb"
        if not path.exists():
            writer = SceneWriter()
            fill(writer, self.rng(), scale * self.scale)
            writer.save(path)
        return path

    def generated(self, *fills):
        """The name and file of each of these scenes that is wanted."""
        return [(fill.__name__, self.generate(fill)) for fill in fills if self.wants(fill.__name__)]

    def scenes(self, *fills):
        """The same, followed by the real files."""
        return self.generated(*fills) + [(name, path) for name, path in self.files if self.wants(name)]
