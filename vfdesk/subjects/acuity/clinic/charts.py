"""A visit's measured acuity, and beside it the estimate from that visit's images."""

from collections.abc import Collection
from dataclasses import replace

from vfdesk.clinic.serving import serving_in
from vfdesk.clinic.typed import add_once, checked_visit
from vfdesk.clinic.visits import nearest
from vfdesk.errors import RefusalError
from vfdesk.exams.acuity import Acuity
from vfdesk.exams.identity import Eye, VisitTime
from vfdesk.library.library import Library
from vfdesk.library.records import Chart, NewExamination, Source
from vfdesk.modelling.bundle import Bundle
from vfdesk.subjects.acuity.clinic.visits import image_file, near, visit_images
from vfdesk.subjects.acuity.inference.model import AcuityModel, EncodedImage
from vfdesk.subjects.acuity.results import AcuityVisit, DatedAcuity
from vfdesk.subjects.photo.inference.anatomy import OtherEyeError


def no_model() -> RefusalError:
    return RefusalError(
        "No acuity model for real eyes is released, and none has been adopted",
        "Train one on your clinic's images and acuities, in the Models workspace or with "
        "`vfdesk train acuity --cohort TABLE --out DIR`; then adopt it, or give that folder as --model",
    )


def add_typed_acuity(library: Library, chart: Chart, eye: Eye, when: VisitTime, acuity: Acuity) -> VisitTime:
    """Gives the visit that it was filed under."""
    when = checked_visit(chart, eye, when)
    new = NewExamination(chart.patient.key, eye, when, acuity, acuity.fingerprint, Source("typed in"))
    return add_once(library, new, "this acuity")


def measured_visit(chart: Chart, eye: Eye, when: VisitTime, preferred: Collection[int] = ()) -> AcuityVisit:
    own = [each for each in chart.acuities if each.eye is eye and not each.left_out]
    dated = {each: DatedAcuity(each.acuity, each.when) for each in own}
    shown = dated[closest] if (closest := nearest(own, when, preferred)) else None
    return AcuityVisit(eye, when, shown, bool(near(own, eye, when)), tuple(dated.values()))


def acuity_visit(
    library: Library,
    chart: Chart,
    eye: Eye,
    when: VisitTime,
    preferred: Collection[int] = (),
    bundle: Bundle | None = None,
    device: str = "auto",
) -> AcuityVisit:
    """The measurement is a record, and is given even where there can be no estimate."""
    visit = measured_visit(chart, eye, when, preferred)
    try:
        serving = serving_in(library)
        if (bundle := bundle or serving.model("acuity", chart.patient.simulated)) is None:
            return replace(visit, refusal=str(no_model()), lacks_model=True)
        return _estimated(library, chart, visit, preferred, AcuityModel(bundle, device, serving))
    except RefusalError as refusal:
        return replace(visit, refusal=str(refusal))


def _estimated(
    library: Library, chart: Chart, visit: AcuityVisit, preferred: Collection[int], model: AcuityModel
) -> AcuityVisit:
    images = visit_images(library, chart, visit.eye, visit.when, preferred)
    if not images:
        raise RefusalError(
            "This eye has no OCT scan or photograph within a month of the visit",
            "Import one, or choose another visit",
        )
    encoded: dict[str, EncodedImage] = {}
    refusals = {}
    for name in model.subset_for(images):
        try:
            encoded[name] = model.encode(name, image_file(library, images[name]), visit.eye)
        except OtherEyeError:
            raise
        except RefusalError as refusal:
            refusals[name] = refusal
    if not encoded:
        raise next(iter(refusals.values()))
    return replace(
        visit,
        estimate=model.estimate(encoded, images),
        heatmaps=tuple(model.heatmaps(encoded)),
        taken={name: stored.when for name, stored in images.items()},
        refused_inputs={name: str(refusal) for name, refusal in refusals.items()},
    )
