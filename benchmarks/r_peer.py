"""Runs a peer in R, where R and its package are installed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.race import Timed, Unavailable

_SCRIPT = """
if (!suppressMessages(require({package}, quietly = TRUE))) quit(status = 3)
{loading}
work <- function() {{ {code} }}
seconds <- Inf
for (repeat_ in 1:2) {{
  start <- Sys.time(); answer <- work()
  seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
}}
writeBin(c(seconds, as.numeric(answer)), "answer")
"""


def in_r(package, code, **arrays):
    """Return a peer that evaluates `code` with `arrays` as R variables. Only `code` is timed."""

    def peer():
        missing = Unavailable(f"needs R and its {package} (Debian: r-cran-{package})")
        if shutil.which("Rscript") is None:
            raise missing
        with tempfile.TemporaryDirectory() as folder:
            loading = []
            for name, values in arrays.items():
                values = np.asarray(values, float)
                values.T.tofile(Path(folder, name))
                read = f'readBin("{name}", "double", {values.size})'
                loading.append(
                    f"{name} <- " + (f"matrix({read}, {len(values)})" if values.ndim == 2 else read)
                )
            script = _SCRIPT.format(package=package, loading="\n".join(loading), code=code)
            Path(folder, "peer.R").write_text(script)
            done = subprocess.run(["Rscript", "peer.R"], cwd=folder, check=False)
            if done.returncode == 3:
                raise missing
            done.check_returncode()
            found = np.fromfile(Path(folder, "answer"))
        return Timed(found[1:], found[0])

    return peer
