"""Pretrained networks, by way of transformers. PyTorch is imported only when one is opened."""

DEFAULT_NETWORK = "microsoft/xclip-base-patch32"
