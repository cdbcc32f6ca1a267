"""How English clinical notes name the history items."""

import re

from vfdesk.exams.history import Diagnosis
from vfdesk.exams.identity import Sex


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


def _of_the_eye(complaint: str) -> str:
    """A bare "pain" is the eye's; "chest pain" and "pain in the knee" are not."""
    before = (
        r"^\W*|(?:eyes?|ocular|OD|OS|OU|no|not|denies|denied|of|or|nor|for|without|any|reports?|has|have|c/o"
        r"|some|mild|moderate|severe|occasional|intermittent)\W+"
    )
    elsewhere = (
        r"(?! (?:in|of|at|on|over|around) (?!(?:\w+ ){0,2}(?:eyes?|OD|OS|OU)\b))(?![- ](?:free|killers?))"
    )
    return rf"(?:{before})(?:{complaint}){elsewhere}"


_VISION = r"(?:vision|visual acuity|sight|VA)"
_SIDE = r"(?:(?:right|left) )?"

FINDINGS = {
    key: words(pattern)
    for key, pattern in {
        "reduced_vision": rf"(?:reduced|decreased?|decreasing|diminished|poor|worsening|loss of) {_VISION}"
        rf"|(?<!peripheral )(?<!side ){_VISION} (?:loss|(?:is |has )?(?:reduced|decreased|worse|declined))",
        "blurred_vision": rf"(?:blurred|blurry|hazy|cloudy|foggy) {_VISION}|blurring(?! of (?:the )?disc)"
        rf"|blurriness|{_VISION} (?:is )?(?:blurred|blurry|hazy)",
        "dry_eye": r"dry eyes?|eyes? (?:feels?|is|are) dry|" + _of_the_eye("dryness"),
        "foreign_body_sensation": r"(?:foreign[- ]body|FB) sensation|grittiness|gritty",
        "eye_swelling": rf"(?:eyelid|lid|periorbital) (?:swelling|o?edema)"
        rf"|swollen {_SIDE}(?:eyes?|(?:eye)?lids?)|" + _of_the_eye("swelling|distension"),
        "eye_fatigue": r"(?:eye|ocular|visual) (?:fatigue|strain)|eyestrain|asthenopia|tired eyes",
        "eye_pain": rf"(?:painful|sore|aching) (?:red )?{_SIDE}eyes?|eye ?ache|" + _of_the_eye("pain"),
        "nasal_root_pain": r"nasal[- ](?:root|bridge) (?:pain|ache|soreness)"
        r"|(?:pain|ache) (?:at|in|over) the (?:(?:root|bridge) of the nose|nasal (?:root|bridge))",
        "tearing": r"tearing|epiphora|lacrimation|watering|watery eyes?",
        "field_constriction": r"tunnel vision|(?:narrowed|constricted|narrowing of(?: the)?) "
        r"(?:visual )?fields?|field (?:constriction|narrowing)"
        r"|peripheral vision loss|loss of (?:peripheral|side) vision",
        "red_eye": rf"red (?:painful )?{_SIDE}eyes?|eyes? (?:is|are) red"
        r"|conjunctival (?:injection|hypera?emia)|" + _of_the_eye("redness"),
        "floaters": r"floaters?",
        "photophobia": r"photophobi[ac]|light sensitivity|sensitiv(?:e|ity) to light",
        "cataract_surgery": r"cataract (?:surgery|extraction|operation|removal)|phaco(?:emulsification)?"
        r"|pseudophaki[ac]|PC ?IOL|CE/IOL|phacotrab(?:eculectomy)?",
        "glaucoma_surgery": r"(?:glaucoma|filtering|filtration) (?:surgery|operation)"
        r"|(?:phaco)?trab(?:eculectomy)?"
        r"|tube shunt|(?:Ahmed|Baerveldt) (?:valve|tube|implant)|deep sclerectomy|goniotomy|iStent|MIGS",
        "retinal_disease": r"retinal (?:disease|detachment|tear|(?:vein|artery) occlusion)"
        r"|retinopathy|maculopathy"
        r"|macular (?:degeneration|hole|o?edema)|retinitis|epiretinal membrane|AR?MD|[BC]RVO|N?PDR",
        "eye_trauma": r"(?:eye|ocular) (?:trauma|injury)|(?:trauma|injury) to the (?:\w+ )?eye|"
        + _of_the_eye("trauma"),
    }.items()
}

# "No trabeculectomy" denies one operation, not every glaucoma surgery: only these words deny the whole item.
UMBRELLA_TERMS = {
    "glaucoma_surgery": words(r"glaucoma (?:surgery|operation)"),
    "retinal_disease": words(r"retinal disease"),
}

DIAGNOSES = {
    Diagnosis.OPEN_ANGLE: words(r"[PCJ]?OAG|NTG|(?:open[- ]angle|(?:normal|low)[- ]tension) glaucoma"),
    Diagnosis.ANGLE_CLOSURE: words(r"[PCA]?ACG|(?:angle[- ]closure|(?:closed|narrow)[- ]angle) glaucoma"),
    Diagnosis.OCULAR_HYPERTENSION: words(r"OHTN?|ocular hypertension"),
    Diagnosis.EXFOLIATIVE: words(r"PXF?G|PEXG|XFG|(?:pseudo)?exfoliati(?:ve|on) glaucoma"),
    Diagnosis.PIGMENTARY: words(r"pigmentary glaucoma"),
    Diagnosis.NEOVASCULAR: words(r"NVG|neovascular glaucoma"),
    Diagnosis.UVEITIC: words(r"uveitic glaucoma"),
    Diagnosis.SECONDARY: words(r"secondary glaucoma"),
    Diagnosis.OTHER: words(r"congenital glaucoma"),
}

_YEARS_OLD = r"[- ]?(?:(?:years?|yrs?|y)[- ]old|y/?o|y\.o\.?)"
AGE = words(
    rf"(?<![.\d])(\d{{1,3}}){_YEARS_OLD}|(?<!at )(?<!since )(?<!the )aged?:? (\d{{1,3}})|^(\d\d) ?(?-i:[MF])"
)
SEXES = {
    Sex.FEMALE: words(rf"female|woman|lady|sex:? F|(?:^\d\d|{_YEARS_OLD}) ?(?-i:F)"),
    Sex.MALE: words(rf"male|man|gentleman|sex:? M|(?:^\d\d|{_YEARS_OLD}) ?(?-i:M)"),
}

GLAUCOMA = words(r"(?<!for )glaucoma(?! (?:suspect|clinic|check|review|drops))|[PC]?OAG|[PC]?ACG|NTG")
RELATIVES = (
    r"(?:grand)?(?:mother|father|parent|son|daughter)s?"
    r"|(?:sister|brother|sibling|aunt|uncle|cousin)s?|mum|mom|dad"
)
FAMILY = r"family(?: ocular| medical)?(?: history| hx)?(?! (?:doctor|physician))|F/?Hx?|FOHx?|relatives"

RIGHT = r"right(?: eye)?|O\.?D|(?-i:RE|R)"
LEFT = r"left(?: eye)?|O\.?S|(?-i:LE|L)"
BOTH = r"both(?: eyes)?|(?:either|each) eye|bilateral(?:ly)?|O\.?U|(?-i:BE)"
