"""An estimate in a clinician's words, so that the window, the report and the command line say the same."""

from vfdesk.exams.analysed import AnalysedEstimate
from vfdesk.exams.estimate import GlaucomaChance
from vfdesk.exams.wording import Facts, known, number, percent
from vfdesk.perimetry.grids import Scale
from vfdesk.phrases import joined, phrase

_LIKELY_SIDE = 0.75


def loss_text(analysed: AnalysedEstimate) -> str:
    """States the mean loss with its interval, with the sign that this perimeter's users expect."""
    estimate, md_db, (low_db, high_db) = analysed.estimate, analysed.analysis.md_db, analysed.md_interval_db
    if not analysed.analysis.has_deviations:
        name, figures_db = "MS", (estimate.field.mean_sensitivity_db, *estimate.ms_interval_db)
    elif estimate.field.scale is Scale.OCTOPUS:
        name, figures_db = "Mean defect", (-md_db, -high_db, -low_db)
    else:
        name, figures_db = "MD", (md_db, low_db, high_db)
    return "{} {} dB (90%: {} to {})".format(name, *(number(each, 1) for each in figures_db))


def stage_text(analysed: AnalysedEstimate) -> str:
    """Lists the chance of each stage. The first stage includes eyes without any loss."""
    chances = [f"{name.partition(' (')[0]} {percent(chance)}" for name, chance in analysed.chances.items()]
    return ("none or " if analysed.analysis.has_deviations else "") + joined(", ", chances)


def sides_text(analysed: AnalysedEstimate) -> str:
    superior = analysed.superior_worse
    chances = phrase("superior {}, inferior {}", percent(superior), percent(1 - superior))
    return chances if max(superior, 1 - superior) >= _LIKELY_SIDE else phrase("unclear ({})", chances)


def hemifield_text(analysed: AnalysedEstimate) -> str:
    db, margin_db = analysed.hemifield_db, analysed.hemifield_margin_db
    figures = (number(each, 1, sign="+") for each in (db, db - margin_db, db + margin_db))
    return "{} dB (90%: {} to {})".format(*figures)


def glaucoma_text(chance: GlaucomaChance) -> str:
    figure = phrase(
        "{}, if {:.0%} of the eyes photographed have it", percent(chance.probability), chance.prevalence
    )
    if chance.probability >= chance.threshold:
        return phrase("{}: the disc looks suspicious", figure)
    return phrase("{}. This does not rule glaucoma out", figure)


def finding_facts(analysed: AnalysedEstimate) -> Facts:
    estimate = analysed.estimate
    return known(
        [
            ("Stage" if analysed.analysis.has_deviations else "MS band", stage_text(analysed)),
            ("Worse hemifield", sides_text(analysed) if estimate.sides else ""),
            ("Chance of glaucoma", glaucoma_text(estimate.glaucoma) if estimate.glaucoma else ""),
        ]
    )
