from .svc import MultipleKernelSVC as MultipleKernelSVC
