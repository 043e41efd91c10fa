"""Under `--without-gl` this hides the real glcontext, which moderngl imports when it is asked for a context."""

import os
import sys
from pathlib import Path

# A child process cannot skip the test that started it, so it leaves a mark for conftest.py to find.
Path(os.environ["SAPWOOD_TEST_ASKED_FOR_GL"]).touch()

if "pytest" in sys.modules:
    sys.modules["pytest"].skip("needs OpenGL")
raise ImportError("OpenGL is switched off by --without-gl")
