"""A benchmark's baseline, as a whole program. Its arguments are a photograph and ResNet-50's weights."""

import sys

import torch
import torchvision
from PIL import Image
from torchvision.transforms.functional import normalize, to_tensor

if __name__ == "__main__":
    network = torchvision.models.resnet50(num_classes=59).eval()
    network.load_state_dict(torch.load(sys.argv[2], weights_only=True))
    picture = to_tensor(Image.open(sys.argv[1]).convert("RGB").resize((224, 224)))
    with torch.inference_mode():
        print(network(normalize(picture, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])[None]).tolist())
