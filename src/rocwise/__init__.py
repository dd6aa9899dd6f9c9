"""How good is a classifier or diagnostic test, how sure can you be, and does it beat another?

Start with `compare`. Each name is imported on first use, so that `import rocwise` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rocwise._messages import RocwiseWarning
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._analyses.areas import auc_boot, auc_delong
    from rocwise._analyses.compare import compare
    from rocwise._analyses.coords import coords
    from rocwise._analyses.curve_inference import ci_auc, roc_test
    from rocwise._analyses.cutoffs import cutoffs
    from rocwise._analyses.diagnostic_tests import diagnostic_tests
    from rocwise._analyses.roc import auc, roc
    from rocwise._analyses.simulate import create_sim_samples
    from rocwise._results.areas import AucBoot, AucDelong
    from rocwise._results.comparison import Comparison
    from rocwise._results.curve import RocCurve
    from rocwise._results.curve_inference import AucInterval, RocTest
    from rocwise._results.cutoffs import Cutoffs
    from rocwise._results.two_by_two import DiagnosticTests

__all__ = [
    "AucBoot",
    "AucDelong",
    "AucInterval",
    "Comparison",
    "Cutoffs",
    "DiagnosticTests",
    "RocCurve",
    "RocTest",
    "RocwiseWarning",
    "__version__",
    "auc",
    "auc_boot",
    "auc_delong",
    "ci_auc",
    "compare",
    "coords",
    "create_sim_samples",
    "cutoffs",
    "diagnostic_tests",
    "roc",
    "roc_test",
]

_HOMES = {
    "_analyses.areas": ["auc_boot", "auc_delong"],
    "_analyses.compare": ["compare"],
    "_analyses.coords": ["coords"],
    "_analyses.curve_inference": ["ci_auc", "roc_test"],
    "_analyses.cutoffs": ["cutoffs"],
    "_analyses.diagnostic_tests": ["diagnostic_tests"],
    "_analyses.roc": ["auc", "roc"],
    "_analyses.simulate": ["create_sim_samples"],
    "_results.areas": ["AucBoot", "AucDelong"],
    "_results.comparison": ["Comparison"],
    "_results.curve": ["RocCurve"],
    "_results.curve_inference": ["AucInterval", "RocTest"],
    "_results.cutoffs": ["Cutoffs"],
    "_results.two_by_two": ["DiagnosticTests"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"rocwise.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'rocwise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
