"""A measured field as a DICOM static perimetry file."""

import datetime as dt
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, uid

from vfdesk import RESEARCH_NOTICE, SIMULATED_NOTICE, __version__
from vfdesk.errors import RefusalError
from vfdesk.exams.field_test import DeviceFigures, FieldTest
from vfdesk.exams.identity import Eye
from vfdesk.exams.reading import Reading
from vfdesk.formats import dicom_codes as codes
from vfdesk.formats.dicom_extras import add_extras
from vfdesk.formats.values import squeezed
from vfdesk.paper.dicom_items import Attributes, dicom_file, dicom_item, patient_attributes
from vfdesk.paper.saving import replacing
from vfdesk.perimetry.field import Field
from vfdesk.perimetry.grids import Scale

_BACKGROUND_CD_M2 = 10.0
_PRESENTATION_MS = {Scale.HUMPHREY: 200.0, Scale.OCTOPUS: 100.0}
_PERCENT = codes.Code("%", "UCUM", "percent")

# DICOM demands these attributes, and a test as vfdesk holds it lacks them.
_CAVEAT = (
    "Exported from values held in vfdesk, not by the perimeter. The luminances, colours, stimulus size and "
    "presentation time are the nominal ones of a standard {scale} test, not recorded ones. "
    f"A duration of 0 means unknown. {RESEARCH_NOTICE}"
)
_DEIDENTIFIED = {
    "PatientIdentityRemoved": "YES",
    "DeidentificationMethod": "Written anew from values: coded ID, moved dates, new UIDs",
    "LongitudinalTemporalInformationModified": "MODIFIED",
}
_NOT_RECORDED = (
    "PresentedVisualStimuliDataFlag",
    "FovealSensitivityMeasured",
    "FovealPointNormativeDataFlag",
    "ScreeningBaselineMeasured",
    "BlindSpotLocalized",
    "TestPointNormalsDataFlag",
    "ShortTermFluctuationCalculated",
    "ShortTermFluctuationProbabilityCalculated",
    "CorrectedLocalizedDeviationFromNormalCalculated",
    "CorrectedLocalizedDeviationFromNormalProbabilityCalculated",
)


def write_dicom_perimetry(path: Path, reading: Reading[FieldTest], deidentified: bool = False) -> None:
    """A reading that is `deidentified` is marked so, and gets no private element."""
    test, eye, date = reading.content, reading.eye, reading.when.date if reading.when else None
    if test.field is None:
        raise RefusalError("This test is a summary without points", "Export it as a field table instead")
    if date is None:
        raise RefusalError("This test has no calendar date", "Export it as a field table instead")
    if eye is None:
        raise RefusalError("This test's eye is not known", "Say which eye it is of first")
    dataset = dicom_file(
        **patient_attributes(reading.identity, test.age_years),
        **_study(test, date, reading.simulated),
        **_parameters(test.field),
        **_reliability(test),
        **_measurements(test.field, eye, test.duration_s),
        **_results(test.field, test.device_figures or DeviceFigures()),
        **(_DEIDENTIFIED if deidentified else {}),
    )
    if not deidentified:
        add_extras(dataset, test)
    with replacing(path) as draft:
        dataset.save_as(draft, enforce_file_format=True)


def _coded(code: codes.Code, **more: Any) -> Dataset:
    return dicom_item(
        CodeValue=code.value, CodingSchemeDesignator=code.scheme, CodeMeaning=code.meaning, **more
    )


def _study(test: FieldTest, date: dt.date, simulated: bool) -> Attributes:
    day, time = f"{date:%Y%m%d}", f"{test.time_of_day:%H%M%S}" if test.time_of_day else ""
    return {
        "SOPClassUID": uid.OphthalmicVisualFieldStaticPerimetryMeasurementsStorage,
        "SOPInstanceUID": uid.generate_uid(prefix=None),
        "StudyInstanceUID": uid.generate_uid(prefix=None),
        "SeriesInstanceUID": uid.generate_uid(prefix=None),
        "StudyDate": day,
        "StudyTime": time,
        "PerformedProcedureStepStartDate": day,
        "PerformedProcedureStepStartTime": time,
        "StudyID": day,
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "Modality": "OPV",
        "SeriesNumber": 1,
        "InstanceNumber": 1,
        "Manufacturer": "vfdesk",
        "ManufacturerModelName": "vfdesk",
        "DeviceSerialNumber": "none",
        "SoftwareVersions": __version__,
        "PerformedProtocolCodeSequence": _protocol(test),
        "CommentsOnThePerformedProcedureStep": f"{SIMULATED_NOTICE}. " * simulated
        + _CAVEAT.format(scale=test.scale.value),
    }


def _protocol(test: FieldTest) -> list[Dataset]:
    pattern = codes.PATTERNS[test.grid.pattern]
    purpose = _observation(pattern, "CODE", ConceptCodeSequence=[_coded(codes.DIAGNOSTIC)])
    context = _observation(
        pattern, "CODE", ConceptCodeSequence=[_coded(codes.DIAGNOSTIC)], ContentItemModifierSequence=[purpose]
    )
    strategies = [
        code for name, code in codes.STRATEGIES.items() if squeezed(name) == squeezed(test.strategy)
    ]
    return [_coded(pattern, ProtocolContextSequence=[context]), *map(_coded, strategies)]


def _observation(name: codes.Code, value_type: str, **value: Any) -> Dataset:
    return dicom_item(ValueType=value_type, ConceptNameCodeSequence=[_coded(name)], **value)


def _parameters(field: Field) -> Attributes:
    width_deg, height_deg = np.ptp(field.grid.xy_deg, axis=0).tolist()
    return {
        "VisualFieldHorizontalExtent": width_deg,
        "VisualFieldVerticalExtent": height_deg,
        "VisualFieldShape": "CIRCLE" if width_deg == height_deg else "ELLIPSE",
        "MaximumStimulusLuminance": codes.BRIGHTEST_CD_M2[field.scale],
        "BackgroundLuminance": _BACKGROUND_CD_M2,
        "StimulusColorCodeSequence": [_coded(codes.WHITE)],
        "BackgroundIlluminationColorCodeSequence": [_coded(codes.WHITE)],
        "StimulusArea": codes.STIMULUS_AREA_DEG2[field.grid.stimulus_size],
        "StimulusPresentationTime": _PRESENTATION_MS[field.scale],
    }


def _reliability(test: FieldTest) -> Attributes:
    trials: Attributes = {"CatchTrialsDataFlag": "NO"}
    shares = {"Positives": test.reliability.false_positives, "Negatives": test.reliability.false_negatives}
    for kind, share in shares.items():
        trials[f"ExcessiveFalse{kind}DataFlag"] = "NO"
        trials[f"False{kind}EstimateFlag"] = "NO" if share is None else "YES"
        if share is not None:
            trials[f"False{kind}Estimate"] = 100 * share
    fixation = dicom_item(
        FixationMonitoringCodeSequence=[_coded(codes.UNKNOWN)], ExcessiveFixationLossesDataFlag="NO"
    )
    return {"FixationSequence": [fixation], "VisualFieldCatchTrialSequence": [dicom_item(**trials)]}


def _measurements(field: Field, eye: Eye, duration_s: float | None) -> Attributes:
    points = [
        dicom_item(
            VisualFieldTestPointXCoordinate=x * eye.x_sign + 0.0,  # adding 0 turns -0.0 into 0.0
            VisualFieldTestPointYCoordinate=y,
            StimulusResults="NOT SEEN" if not_seen else "SEEN",
            SensitivityValue=db,
        )
        for (x, y), db, not_seen in zip(
            field.grid.xy_deg.tolist(), field.db.tolist(), field.not_seen, strict=True
        )
        if not np.isnan(db)
    ]
    unrecorded = dicom_item(RefractiveParametersUsedOnPatientSequence=[], PupilSize=None, PupilDilated="")
    return dict.fromkeys(_NOT_RECORDED, "NO") | {
        f"OphthalmicPatientClinicalInformation{eye.name.title()}EyeSequence": [unrecorded],
        "MeasurementLaterality": "R" if eye is Eye.RIGHT else "L",
        "VisualFieldTestDuration": duration_s or 0.0,
        "MinimumSensitivityValue": 0.0,
        "VisualFieldTestPointSequence": points,
    }


def _results(field: Field, figures: DeviceFigures) -> Attributes:
    """Writes only the perimeter's own figures, since ours would pass for the device's in another program."""
    results: Attributes = {
        "VisualFieldMeanSensitivity": field.mean_sensitivity_db,
        "VisualFieldTestNormalsFlag": "NO",
    }
    if figures.mean_deviation_db is not None and figures.psd_db is not None:
        normals = dicom_item(
            DataSetName="The perimeter's own normal values",
            DataSetVersion="unknown",
            DataSetSource=f"{field.scale.value} perimeter",
            GlobalDeviationFromNormal=figures.mean_deviation_db,
            GlobalDeviationProbabilityNormalsFlag="NO",
            LocalizedDeviationFromNormal=figures.psd_db,
            LocalDeviationProbabilityNormalsFlag="NO",
        )
        results |= {"VisualFieldTestNormalsFlag": "YES", "ResultsNormalsSequence": [normals]}
    if indices := [
        dicom_item(DataObservationSequence=[item], IndexNormalsFlag="NO") for item in _indices(figures)
    ]:
        results["VisualFieldGlobalResultsIndexSequence"] = indices
    return results


def _indices(figures: DeviceFigures) -> list[Dataset]:
    indices = [
        _observation(codes.HEMIFIELD_TEST, "CODE", ConceptCodeSequence=[_coded(result)])
        for result in codes.HEMIFIELD_RESULTS
        if result.meaning.lower() == figures.hemifield.lower()
    ]
    if figures.vfi_percent is not None:
        value = {
            "NumericValue": f"{figures.vfi_percent:g}",
            "MeasurementUnitsCodeSequence": [_coded(_PERCENT)],
        }
        indices.append(_observation(codes.VISUAL_FIELD_INDEX, "NUMERIC", **value))
    return indices
