from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
nbformat = pytest.importorskip("nbformat")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_outputs(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    kinds = {output.output_type for cell in cells for output in cell.outputs}
    assert all(cell.execution_count for cell in cells)
    assert kinds and "error" not in kinds


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws_its_pictures(path, tmp_path):
    def pictures(notebook):
        return sum(
            "image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
        )

    client = pytest.importorskip("nbclient").NotebookClient
    fresh = client(nbformat.read(path, 4), timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures(fresh) == pictures(nbformat.read(path, 4))
