from pathlib import Path

import pytest

from viewer.app.preferences import Preferences


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\0",
        b'{"recent": [',
        b'{"recent": 3}',
        b'{"window_size": [0, -1]}',
        b'{"view": {"samples": 0}}',
        b'{"a":' + b"[" * 10**5,
    ],
    ids=range(7),
)
def test_a_damaged_file_gives_the_defaults(content):
    Preferences.path().parent.mkdir(parents=True, exist_ok=True)
    Preferences.path().write_bytes(content)
    assert Preferences.load() == Preferences()


def test_two_windows_keep_each_others_recent_files():
    windows = {name: Preferences.load() for name in ("a.glb", "b.glb")}
    for name, preferences in windows.items():
        preferences.add_recent(Path(name))
        assert preferences.save() is None
    assert [Path(name).name for name in Preferences.load().recent] == ["b.glb", "a.glb"]


def test_a_folder_that_cannot_be_made_is_only_mentioned(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("a file")
    monkeypatch.setattr(Preferences, "path", staticmethod(lambda: tmp_path / "config" / "sapwood" / "settings.json"))
    assert "settings were not saved" in Preferences.load().save()
