"""Run benchmarks, and write their results to benchmarks/results."""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

import benchmarks
from benchmarks._report import Report, Unavailable

RESULTS = Path(__file__).with_name("results")


def find_names():
    """List the benchmarks without importing them."""
    modules = pkgutil.iter_modules(benchmarks.__path__)
    return sorted(module.name for module in modules if not module.name.startswith("_"))


def run(name, quick, folder, results):
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {module.TITLE}\n", flush=True)
    report = Report(name, quick=quick, folder=folder)
    try:
        module.run(report)
    except Unavailable as reason:
        print(f"Skipped: {reason}")
        return
    if not quick:
        report.save_figures(results)
        page = f"# {module.TITLE}\n\n{report.markdown()}\n"
        (results / f"{name}.md").write_text(page, encoding="utf-8")


def main(argv=None, results=RESULTS):
    known = find_names()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="name", help=f"default: all of {', '.join(known)}"
    )
    parser.add_argument(
        "--quick", action="store_true", help="small runs: no download, nothing written"
    )
    parser.add_argument(
        "--data", type=Path, metavar="FOLDER", help="read data here, not from OpenML"
    )
    arguments = parser.parse_intermixed_args(argv)
    for name in arguments.names:
        if name not in known:
            parser.error(f"no benchmark {name!r}; choose from {', '.join(known)}")
    if arguments.data is not None and not arguments.data.is_dir():
        parser.error(f"--data {arguments.data} is not a folder")
    if arguments.quick:
        print("Quick mode: small stand-in data. The figures are no measurement.")
    os.environ.setdefault("SKFS_COMPILE", "always")  # so that warm code is timed
    for name in arguments.names or known:
        run(name, arguments.quick, arguments.data, results)


if __name__ == "__main__":
    main()
