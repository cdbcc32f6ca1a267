"""The parts of the networks that look at fundus photographs."""

from vfdesk.imaging.disc_finding import FINDER_SIDE_PX
from vfdesk.modelling.architecture import HISTORY_SLOTS, Architecture
from vfdesk.modelling.network.encoder import Encoder, PixelEncoder
from vfdesk.modelling.network.network import Part, Parts
from vfdesk.subjects.photo.card import FUTURE, HISTORY
from vfdesk.subjects.photo.network.anatomy import Finder, Orienter, Outliner
from vfdesk.subjects.photo.network.heads import FieldHead, FutureHead, GlaucomaHead, HistoryHead, Novelty


def finder_parts(architecture: Architecture, _imagenet: bool) -> Parts:
    orienters = {v.name: Part(Orienter(v.side_px), (3, v.side_px, v.side_px)) for v in architecture.views}
    return {"finder": Part(Finder(), (3, FINDER_SIDE_PX, FINDER_SIDE_PX)), **orienters}


def outline_parts(architecture: Architecture, _imagenet: bool) -> Parts:
    side_px = architecture.views[0].side_px
    return {"outlines": Part(Outliner(), (3, side_px, side_px))}


def field_parts(architecture: Architecture, imagenet: bool) -> Parts:
    parts, points, widths = {}, architecture.points, []
    for view in architecture.views:
        backbone = architecture.backbone_of(view)
        linear = backbone == "linear"
        encoder = PixelEncoder(view.side_px) if linear else Encoder(backbone, imagenet=imagenet)
        channels = encoder.channels
        widths.append(channels)
        parts[f"encoder-{view.name}"] = Part(encoder, (3, view.side_px, view.side_px))
        parts[f"head-{view.name}"] = Part(FieldHead(channels, points, linear=linear), (2, channels))
        parts[f"novelty-{view.name}"] = Part(Novelty(channels), (2, channels))
        if architecture.judges_glaucoma:
            parts[f"glaucoma-{view.name}"] = Part(GlaucomaHead(channels), (2, channels))
    channels, tokens, items = widths[0], 2, len(architecture.history_items)
    if architecture.kind == HISTORY:
        head = HistoryHead(channels, tokens, items, points)
        parts[HISTORY] = Part(head, (tokens, channels), (items, HISTORY_SLOTS))
    elif architecture.kind == FUTURE:
        parts[FUTURE] = Part(FutureHead(channels, tokens, points), (tokens, channels), (1,))
    return parts
