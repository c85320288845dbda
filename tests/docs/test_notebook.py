from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_students_notebook_runs_and_renders(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "tutorial-student.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [
        output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output
    ]
    assert any("452{,}957" in data.get("text/markdown", "") for data in outputs)
    assert any("image/png" in data for data in outputs)
