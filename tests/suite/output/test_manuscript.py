import re
from pathlib import Path

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf
from sklearn.linear_model import LogisticRegression

import herdbench as hb
from replications.common.article import Table
from replications.common.intervals import Estimate
from replications.suite.output.latex import escaped, latex
from replications.suite.output.manuscript import works_on_file

ROOT = Path(__file__).parents[3]
SMALL = {"study": "calving", "profile": "smoke", "parallel": {"jobs": 1}}


def rows(text):
    return [line.removesuffix(r" \\").split(" & ") for line in re.findall(r".* & .*", text)]


def test_a_table_is_rounded_as_on_the_page():
    frame = pd.DataFrame(
        {"Cow": ["[1] R&D", "a-1"], "ρ (°C)": [Estimate(-0.126, -0.2, 0.049), None], "n": [3, 4]}
    )
    text = latex(Table("scores", "5 % of them.", frame, 2), "Synthetic data")
    assert rows(text) == [
        ["Cow", r"$\rho$ (\textdegree{}C)", "n"],
        [r"{[}1{]} R\&D", "$-$0.13 ($-$0.20~to~0.05)", "3"],
        ["a-1", "--", "4"],
    ]
    assert r"{5 \% of them. Synthetic data.}\label{tab:scores}" in text


def test_a_wide_and_long_table_keeps_every_cell_and_fits_the_line():
    frame = pd.DataFrame({f"c{n}": range(1000 * n, 1000 * n + 200) for n in range(30)})
    text = latex(Table("big", "", frame), "")
    parts = text.split(r"\begin{longtable}")[1:]
    assert len(parts) > 1
    for part in parts:
        assert [row[0] for row in rows(part)[2:]] == [str(n) for n in range(200)]
        widths = [float(width) for width in re.findall(r"p\{([\d.]+)em", part)]
        assert sum(widths) + len(widths) - 1 <= 39
    cells = [int(cell) for part in parts for row in rows(part)[2:] for cell in row[1:]]
    assert sorted(cells) == sorted(frame.iloc[:, 1:].to_numpy().ravel())


@given(st.text("\\{}$&#^_%~\n input牛"))
def test_no_text_becomes_a_latex_command(text):
    ours = r"\\text(backslash|asciitilde|asciicircum)\{\}|\\_\\allowbreak\{\}|\\[{}$&#%]"
    left = re.sub(ours, "", escaped(text).replace(escaped("牛"), ""))
    assert set(left) <= set(" input")


def test_the_works_are_those_of_the_citation_file():
    entries = [re.sub(r"[{}]", "", entry) for entry in works_on_file().values()]
    for work in OmegaConf.load(ROOT / "CITATION.cff").references:
        (entry,) = (entry for entry in entries if f"title = {work.title}," in entry)
        for field in ("doi", "journal", "volume", "year"):
            assert field not in work or f"{field} = {work[field]}," in entry


def test_every_work_that_an_entrant_names_is_on_file():
    code = "".join(p.read_text("utf-8") for p in (ROOT / "replications/entrants").glob("*.py"))
    keys = re.findall(r'references = \("(\w+)",\)', code)
    assert len(keys) >= 5 and set(keys) <= set(works_on_file())


def test_the_paragraph_tells_what_was_run_and_cites_what_the_file_holds():
    result = hb.run(
        methods={"<my> @own": LogisticRegression(C=3), "trailing_sum": {"hours": 5}},
        only=["<my> @own"],
        seed=4,
        generator={"cows": 12},
        **SMALL,
    )
    paragraph = result.methods_text.split("\n\n")[2]
    for said in ["synthetic", r"\<my\> \@own", "Never", "cows as", "(n = 12)", "seed 4", "AUC"]:
        assert said in paragraph
    assert "random split (our addition): 10 instead of 1,000" in paragraph
    assert "trailing_sum" not in paragraph and "hours 5" not in paragraph
    assert "LogisticRegression(C=3)" in result.methods_text
    assert re.findall(r"^@\w+\{(.*),", result.references, re.M) == ["calving2021", "herdbench"]


def test_a_public_set_is_cited_with_its_credit(third_party):
    name = "gorczyca2018"
    third_party("DATA", name)
    result = hb.run(task="regression", data=name, only=["ols"], **SMALL | {"study": None})
    assert f"[@data-{name}]" in result.methods_text and "Gebremedhin" in result.references
