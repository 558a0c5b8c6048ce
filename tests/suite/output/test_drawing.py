import warnings

import pytest
from matplotlib.font_manager import fontManager

from replications.common.article import Figure
from replications.common.report import plotting
from replications.suite.output import drawing
from replications.suite.run import run


def named(name):
    def draw():
        figure, (ax,) = plotting.panels()
        ax.plot([1, 2], label=name)
        plotting.legend_above(figure)
        return figure

    return Figure("named", "", draw).draw


@pytest.mark.parametrize("name", ["奶牛一号", "गाय"])
def test_names_in_other_scripts_are_drawn_without_warnings(name):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        svg = drawing.render(named(name), "Test").svg.decode()
    assert [str(warning.message) for warning in raised] == []
    assert f">{name}<" in svg


def test_the_pdf_takes_missing_letters_from_an_installed_font(monkeypatch):
    # Matplotlib carries no Chinese font, but this one has a letter that the usual one lacks.
    assert "STIXGeneral" in fontManager.get_font_names()
    monkeypatch.setattr(drawing, "_ASIAN_FONTS", ["Not installed", "STIXGeneral"])
    assert b"STIXGeneral" in drawing.render(named("\N{SCRIPT SMALL G}"), "Test").pdf
    assert b"STIXGeneral" not in drawing.render(named("g"), "Test").svg


def test_a_figure_that_the_user_draws_and_saves_fits_its_page(tmp_path):
    article = run("study=calving", "profile=smoke", "parallel.jobs=1", f"out={tmp_path}/a").article
    for item in (item for item in article.items if isinstance(item, Figure)):
        figure = item.draw()
        figure.savefig(tmp_path / "figure.png", dpi=100)
        drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
        assert page.contains(*drawn.min), item.name
        assert page.contains(*drawn.max), item.name
