"""One Jupyter kernel for a run's notebooks, so that libraries are imported and pictures hashed only once."""

import os
import sys
from pathlib import Path
from typing import Any

from jupyter_client.manager import KernelManager

from bodylib.cache.store import USED

# A kernel is interrupted as it is shut down, and logs that as an error.
ARGUMENTS = ["--IPKernelApp.log_level=CRITICAL", "--HistoryManager.hist_file=:memory:"]


class _Manager(KernelManager):
    """It keeps its clients, as papermill leaves them open when the kernel is not its own."""

    def __init__(self) -> None:
        # A kernel that is hurried off on a busy machine prints warnings about what it left behind.
        super().__init__(kernel_name="python3", transport_encryption="auto", shutdown_wait_time=30.0)
        self.client_class = "jupyter_client.asynchronous.AsyncKernelClient"  # with which papermill sees it die
        self.clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        self.clients.append(super().client(**options))
        return self.clients[-1]

    def stop_clients(self) -> None:
        while self.clients:
            self.clients.pop().stop_channels()


class Kernel:
    """It starts when it is first `prepared`, and again after it has died or been closed."""

    def __init__(self) -> None:
        self.manager = _Manager()

    def prepared(self, notebook: Path, folder: Path) -> KernelManager:
        """With nothing left of the last notebook's names, and with `folder` to work in."""
        if not self.manager.is_alive():
            self.close()
            self.manager.start_kernel(extra_arguments=ARGUMENTS, cwd=str(folder))
        settings = {name: value for name, value in os.environ.items() if name.startswith("BODYLIB_")}
        arguments = str(folder), settings | {"BODYLIB_NOTEBOOK": str(notebook)}
        self.manager.clients.append(client := self.manager.blocking_client())
        client.start_channels()
        client.wait_for_ready()
        reply = client.execute(f"import {__name__}; {__name__}.start_afresh{arguments!r}", silent=True, reply=True)
        self.manager.stop_clients()
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"The python3 kernel cannot run bodylib: {reply['content'].get('evalue')}")
        return self.manager

    def close(self) -> None:
        self.manager.stop_clients()
        if self.manager.has_kernel:
            self.manager.shutdown_kernel()
            self.manager = _Manager()  # one that has shut down cannot start again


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
