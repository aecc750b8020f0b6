"""One Jupyter kernel for a run's notebooks, so that libraries are imported and pictures hashed only once."""

import os
import sys
from pathlib import Path
from typing import Any

from jupyter_client.manager import KernelManager

from bodylib.cache.store import USED

# A kernel is interrupted as it is shut down, and logs that as an error.
ARGUMENTS = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.hist_file=:memory:"]


class Kernel(KernelManager):
    """It starts when it is first `prepared`, and again after it has died or been closed."""

    def __init__(self) -> None:
        # One that is hurried off on a busy machine prints warnings about what it left behind.
        super().__init__(kernel_name="python3", transport_encryption="auto", shutdown_wait_time=30.0)
        self.client_class = "jupyter_client.asynchronous.AsyncKernelClient"  # with which papermill sees it die
        self._clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        """papermill leaves its client open when the kernel is not its own."""
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def prepared(self, notebook: Path, folder: Path) -> Kernel:
        """With nothing left of the last notebook's names, and with `folder` to work in."""
        if not self.is_alive():
            self.close()
            self.start_kernel(extra_arguments=ARGUMENTS, cwd=str(folder))
        self._drop_clients()
        settings = {name: value for name, value in os.environ.items() if name.startswith("BODYLIB_")}
        arguments = str(folder), settings | {"BODYLIB_NOTEBOOK": str(notebook)}
        self._clients.append(client := self.blocking_client())
        client.start_channels()
        client.wait_for_ready()
        reply = client.execute(f"import {__name__}; {__name__}.start_afresh{arguments!r}", silent=True, reply=True)
        self._drop_clients()
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"The python3 kernel cannot run bodylib: {reply['content'].get('evalue')}")
        return self

    def close(self) -> None:
        self._drop_clients()
        if self.has_kernel:
            self.shutdown_kernel()

    def _drop_clients(self) -> None:
        while self._clients:
            self._clients.pop().stop_channels()


def start_afresh(folder: str, environment: dict[str, str]) -> None:
    """Called in the kernel."""
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    if last := shell.user_ns.get("_notebook"):
        last.stop_watching()
    if widgets := sys.modules.get("ipywidgets"):
        widgets.Widget.close_all()
    shell.reset()
    USED.clear()
    os.chdir(folder)
    os.environ.update(environment)
