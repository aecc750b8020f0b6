import nbformat
import papermill

from bodylib.study import runner


def test_the_next_notebook_has_the_same_process_and_none_of_the_last_ones_names(tmp_path):
    source = "import os; print(os.getpid(), 'left' in globals(), len(In), os.environ['BODYLIB_NOTEBOOK']); left = 1"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    kernel = runner.Kernel()

    def printed(name):
        nbformat.write(notebook, path := tmp_path / name)
        executed = papermill.execute_notebook(path, None, km=kernel.prepared(path, tmp_path), progress_bar=False)
        return executed.cells[0].outputs[0].text.split()

    first, second = printed("a.ipynb"), printed("b.ipynb")
    assert second == [first[0], "False", "2", str(tmp_path / "b.ipynb")]
    kernel.close()
    assert printed("c.ipynb")[0] != first[0]
    kernel.close()
