"""The persistence layer, which contains all SQL and no game rules."""

import importlib
import sys


def _import_with_lazy_exports(package: str) -> None:
    """Import `package`, deferring each import in its `__init__` until that name is used."""
    importlib.import_module(package.rpartition(".")[0])
    mode, import_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(lambda importer, imported, names: importer == package)
    sys.set_lazy_imports("all")
    try:
        importlib.import_module(package)
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(import_filter)


# It exports the ORM's sessions beside the engine. The ORM is unused here, and takes 7 MB.
_import_with_lazy_exports("sqlalchemy.ext.asyncio")
