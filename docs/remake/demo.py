"""Run the README's first example, and write its figure to build/: python -m docs.remake.demo"""

import contextlib
import doctest
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]

if __name__ == "__main__":
    block = re.search(r"```pycon\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S)[1]
    output_directory, namespace = ROOT / "build", {}
    output_directory.mkdir(exist_ok=True)
    with contextlib.chdir(output_directory):
        for example in doctest.DocTestParser().get_examples(block):
            print(">>>", example.source, end="", flush=True)
            exec(compile(example.source, "README.md", "single"), namespace)
    print(f"The figure is {output_directory / 'measured.png'}")
