"""Starting the bot must not import the large libraries that only some commands use."""

import subprocess
import sys

_DEFERRED_MODULES = {"PIL", "alembic", "icepool", "python_calamine", "sqlalchemy.orm", "xlrd", "xlsxwriter"}


def test_startup_does_not_import_deferred_modules():
    script = "import sys, bot.cli.main, bot.cli.serve; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "bot.cogs.registry" in modules
    assert _DEFERRED_MODULES.isdisjoint(modules)
