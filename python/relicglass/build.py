"""What this installation was built with, and what it runs on."""

from relicglass import __version__
from relicglass._core import runtime


def build_info() -> dict[str, str]:
    """The version, compiler, instruction sets and default number of threads."""
    return {
        "relicglass": __version__,
        "compiler": runtime.compiler,
        "instruction set": runtime.active_isa(),
        "available": ", ".join(runtime.supported_isas()),
        "threads": str(runtime.default_threads()),
    }
