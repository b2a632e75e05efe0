"""What a fixed camera sees without its subjects, and how they differ from it, from a few frames."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from kinelex.types import Array

SMALLEST_PART = 0.15  # of a subject's area; smaller blobs are specks
_FAINTEST = 0.02  # of the grey range; compression changes a still picture by as much
_NOISE_MARGIN = 5.0  # standard deviations
_CLEAR_MAJORITY = 0.4  # light less dark change, over all change; below it subjects are taken to be both
_FAINTER = 0.6  # of the threshold, tried where a subject is missing
_FAINTEST_SHARE = 0.25  # of the others' contrast, that a subject may have
_WHOLE = 0.5  # of a subject's area; a smaller blob may be a part of one
_SOLID = 0.5  # bodies fill more of their ellipse than this; frames, wires and litter fill less
_KEPT = 0.15  # of its area; a subject that always covers less of its usual place has left it
_THIN = 4  # a region this many times longer than wide is a tube or a lane
_NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Scene:
    """A subject is about `area` pixels that differ from `background` by more than `threshold`.

    `polarity` is 1 for light subjects, −1 for dark ones and 0 for both. `guessed` counts the subjects that never moved,
    and were picked by their looks alone. `gain` multiplies the difference, and is over 1 where a fainter subject lives.
    """

    background: Array
    polarity: int
    threshold: float
    area: float
    guessed: int = 0
    gain: Array | None = None

    def contrast(self, frames: Array) -> Array:
        difference = frames - self.background
        if self.gain is not None:
            difference *= self.gain
        return np.asarray(self.polarity * difference if self.polarity else np.abs(difference))

    def shrunk(self, shape: tuple[int, int]) -> "Scene":
        """The same scene in fewer rows and columns."""
        rows, columns = map(_area_weights, shape, self.background.shape, strict=True)
        background = (rows @ self.background @ columns.T).astype(np.float32)
        gain = None if self.gain is None else (rows @ self.gain @ columns.T).astype(np.float32)
        area = self.area * background.size / self.background.size
        return replace(self, background=background, area=area, gain=gain)


def _area_weights(outputs: int, inputs: int) -> Array:
    edges = np.linspace(0, inputs, outputs + 1)[:, None]
    return np.asarray(np.diff(np.clip(np.arange(inputs + 1), edges[:-1], edges[1:])) * outputs / inputs)


def brightening(frames: Array, reference: Array) -> Array:
    """How much lighter each frame is than a reference as a whole, judged on about a thousand pixels."""
    stride = max(math.isqrt(reference.size // 1000), 1)
    differences = (frames[:, ::stride, ::stride] - reference[::stride, ::stride]).reshape(len(frames), -1)
    return _middle(differences.T)


def survey(samples: Array, count: int) -> Scene:
    """The scene of grey frames `(n, y, x)` from 0 to 1, taken far apart, that show `count` subjects."""
    samples = samples - brightening(samples, samples[0])[:, None, None]
    scene = _scene_of_alike(samples, count)
    if count == 1:
        return scene
    if 0 < scene.guessed < count:  # a faint subject that moves is likelier than a spot that never does
        moving = _with_fainter(_scene_of_alike(samples, count - scene.guessed), samples, count)
        return scene if moving.gain is None else moving
    return _with_fainter(scene, samples, count)


def _with_fainter(scene: Scene, samples: Array, count: int) -> Scene:
    """Where subjects are missing, look again away from those found, which may have set the threshold too high."""
    masks = scene.contrast(samples) > scene.threshold
    areas = _largest_areas(scene, samples, count)
    found = int(np.median((areas > _WHOLE * scene.area).sum(axis=1)))
    if not 0 < found < count:
        return scene
    margin = 2 * math.ceil(math.sqrt(scene.area) / 2) + 1
    taken = ndimage.maximum_filter(np.array([_largest(mask, found) for mask in masks]), (1, margin, margin))
    rest = np.where(taken, scene.background, samples)
    fainter = _scene_of_alike(rest, count - found)
    theirs = np.array([_largest(own > fainter.threshold, count - found) for own in fainter.contrast(rest)])
    is_subject = np.median(theirs.sum(axis=(1, 2))) > SMALLEST_PART * scene.area * (count - found)
    is_opposite = fainter.polarity * scene.polarity < 0
    if fainter.guessed or is_opposite or not is_subject or fainter.threshold < _FAINTEST_SHARE * scene.threshold:
        return scene
    home = ndimage.maximum_filter(theirs.any(axis=0), margin)
    return replace(
        scene,
        background=np.where(home, fainter.background, scene.background),
        area=min(scene.area, math.sqrt(scene.area * fainter.area)),
        gain=np.where(home, max(scene.threshold / fainter.threshold, 1), 1).astype(np.float32),
    )


def _scene_of_alike(samples: Array, count: int) -> Scene:
    """The scene if all subjects have about the same contrast."""
    median = _middle(samples)
    deviations = np.abs(samples - median)
    noise = 1.48 * float(np.median(deviations[:, ::3, ::3]))
    floor = max(_NOISE_MARGIN * noise, _FAINTEST)
    reach = deviations.max(axis=0)
    threshold = max(_otsu(reach[reach > floor]), floor)
    changed = ndimage.binary_opening(reach > threshold, np.ones((2, 2), bool))
    still = _still_scene(median, 2 * floor, count)
    if not changed.any():
        return still
    if still.guessed and still.threshold > threshold and _only_outlines_change(still, samples, median, changed):
        return replace(still, guessed=0)
    polarity = _polarity(samples, median, changed)
    scene = Scene(_background(samples, median, polarity, threshold), polarity, threshold, 0.0)
    level = max(_half_contrast(scene, samples, count), floor)
    usual, found = _completed(replace(scene, threshold=level), samples, count)
    if found < count and _FAINTER * level > floor:
        lenient, found_then = _completed(replace(scene, threshold=_FAINTER * level), samples, count)
        if found_then > found:
            return lenient
    return usual


def _only_outlines_change(still: Scene, samples: Array, median: Array, changed: Array) -> bool:
    """Whether the subjects of a `still` scene stay where they are in every sample."""
    spots = still.background != median
    is_covered = still.contrast(samples)[:, spots] > still.threshold
    stays = is_covered.all(axis=0).sum() > _KEPT * is_covered.mean(axis=0).sum()
    return bool(stays and ndimage.binary_dilation(spots, _NEIGHBOURS, iterations=2)[changed].mean() > 0.5)


def _completed(scene: Scene, samples: Array, count: int) -> tuple[Scene, int]:
    """The scene with its subjects' area and with none of them in its background, and how many it shows apart."""
    scene = _without_fidgeting(scene, samples, count)
    areas = _largest_areas(scene, samples, count)
    scene = replace(scene, area=_subject_area(areas))
    found = int(np.quantile((areas > 2 * SMALLEST_PART * scene.area).sum(axis=1), 0.75, method="higher"))
    if found < count:
        scene = _without_resting(scene, count - found)
    return scene, found + scene.guessed


def _middle(values: Array) -> Array:
    """The median along the first axis, without averaging two values."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def _otsu(values: Array) -> float:
    """The level that best splits values into two groups (Otsu 1979)."""
    if len(values) < 2:
        return 0.0
    ordered = np.sort(values).astype(np.float64)
    below = np.arange(1, len(ordered))
    centred_sums = np.cumsum(ordered - ordered.mean())[:-1]
    return float(ordered[np.argmax(centred_sums**2 / (below * (len(ordered) - below)))])


def _polarity(samples: Array, median: Array, changed: Array) -> int:
    """Where the picture changes, the subject is the extreme that is unlike the surroundings.

    Time alone cannot tell: a subject that mostly rests is in the median, and leaves a hole of the opposite contrast.
    """
    near = ndimage.binary_dilation(changed, _NEIGHBOURS, iterations=2)
    surroundings = median
    if not near.all():
        nearest = ndimage.distance_transform_cdt(near, return_distances=False, return_indices=True)
        surroundings = median[tuple(nearest)]
    values = samples[:, changed]
    light = float(np.square((values.max(axis=0) - surroundings[changed]).clip(min=0)).sum())
    dark = float(np.square((surroundings[changed] - values.min(axis=0)).clip(min=0)).sum())
    if abs(light - dark) < _CLEAR_MAJORITY * (light + dark):
        return 0
    return 1 if light > dark else -1


def _background(samples: Array, median: Array, polarity: int, threshold: float) -> Array:
    """Each pixel's mean over the samples that show no subject there. One such sample is enough."""
    if not polarity:
        return median
    signed = polarity * samples
    is_empty = signed <= signed.min(axis=0) + threshold
    return np.asarray((samples * is_empty).sum(axis=0) / is_empty.sum(axis=0), np.float32)


def _blobs(mask: Array) -> tuple[Array, Array]:
    """Connected regions numbered from 1, and the area of each number."""
    labels, _ = ndimage.label(mask, _NEIGHBOURS)
    return labels, np.bincount(labels[mask], minlength=1)


def _largest(mask: Array, count: int) -> Array:
    """The mask with only its largest blobs."""
    labels, areas = _blobs(mask)
    kept = mask.copy()
    kept[mask] = np.isin(labels[mask], np.argsort(areas)[-count:])
    return kept


def _solidity(mask: Array) -> float:
    """The share that a blob fills of the ellipse with its variances."""
    covariance = np.cov(np.nonzero(mask), bias=True) + np.eye(2) / 12
    return float(mask.sum() / (4 * math.pi * math.sqrt(np.linalg.det(covariance))))


def _half_contrast(scene: Scene, samples: Array, count: int) -> float:
    """Half of the subjects' own contrast, which is where a blurred outline lies."""
    values = np.concatenate([own[_largest(own > scene.threshold, count)] for own in scene.contrast(samples)])
    return float(np.median(values)) / 2 if len(values) else scene.threshold


def _largest_areas(scene: Scene, samples: Array, count: int) -> Array:
    """`(n, count)`: the areas of each sample's largest blobs, falling."""
    areas = [np.pad(_blobs(mask)[1], (count, 0)) for mask in scene.contrast(samples) > scene.threshold]
    return np.array([np.sort(own)[::-1][:count] for own in areas])


def _subject_area(areas: Array) -> float:
    """The typical area of a blob, among those that are no specks beside the largest."""
    sizeable = areas[areas > SMALLEST_PART * np.quantile(areas[:, 0], 0.75)]
    return float(np.median(sizeable)) if len(sizeable) else 1.0


def _bare(background: Array, polarity: int) -> Array:
    """The picture without whatever stands out and is small enough to be a subject."""
    short, long = sorted(background.shape)
    window = [short // 3 | 1] * 2
    if long > _THIN * short:  # along the tube only, so that its walls stay
        window = [1 if side == short else short | 1 for side in background.shape]
    bare = polarity * ndimage.grey_opening(polarity * background, window)
    return np.asarray(bare + np.median(background - bare))


def _spots(mask: Array) -> tuple[Array, Array]:
    """As `_blobs`, with no area for those that reach the edge, as walls do."""
    labels, areas = _blobs(mask)
    for lines in (labels, labels.T):
        if lines.shape[1] <= _THIN * len(lines):  # a tube's long walls never stand out, and subjects rest against them
            areas[lines[[0, -1]]] = 0
    return labels, areas


def _erased(scene: Scene, spots: Array, bare: Array) -> Scene:
    with_rim = ndimage.binary_dilation(spots, _NEIGHBOURS)
    return replace(scene, background=np.where(with_rim, bare, scene.background))


def _without_fidgeting(scene: Scene, samples: Array, count: int) -> Scene:
    """Erase subjects that move on the spot: what stands out in the background, and has change beside it most times."""
    masks = np.array([_largest(mask, count + 1) for mask in scene.contrast(samples) > scene.threshold])
    moving_area = np.median(masks.sum(axis=(1, 2)))
    for polarity in [scene.polarity] if scene.polarity else [-1, 1]:
        bare = _bare(scene.background, polarity)
        labels, areas = _spots(polarity * (scene.background - bare) > scene.threshold)
        widened = ndimage.maximum_filter(np.where(areas[labels] > 0, labels, 0), 3)
        touches = np.array([np.bincount(widened[mask], minlength=len(areas)) for mask in masks])
        is_subject = ((touches > 1).mean(axis=0) >= 0.5) & (areas > SMALLEST_PART * moving_area)
        for label in np.flatnonzero(is_subject):
            is_subject[label] = _solidity(labels == label) > _SOLID
        scene = _erased(scene, is_subject[labels], bare)
    return scene


def _without_resting(scene: Scene, missing: int) -> Scene:
    """Erase up to `missing` spots of the size of the subjects that do move, unless there are more of them."""
    polarity = scene.polarity or -1
    bare = _bare(scene.background, polarity)
    labels, areas = _spots(polarity * (scene.background - bare) > scene.threshold)
    is_alike = (areas > scene.area / 2) & (areas < 3 * scene.area)
    if not 0 < is_alike.sum() <= missing:
        return scene
    return replace(_erased(scene, is_alike[labels], bare), guessed=int(is_alike.sum()))


def _still_scene(picture: Array, floor: float, count: int) -> Scene:
    """Where nothing moves, subjects are the `count` spots that outweigh all others, if there are such."""
    best, most = Scene(picture, 0, floor, picture.size / 100), 0.0
    usual = np.median(picture, axis=int(np.argmax(picture.shape)), keepdims=True)
    for polarity in (-1, 1):
        bare = _bare(picture, polarity)
        # The floor between two dark things stands out from them too, but not from the rest of the floor.
        contrast = np.minimum(polarity * (picture - bare), polarity * (picture - usual))
        threshold = max(float(ndimage.uniform_filter(contrast, 3).max()) / 2, floor)
        labels, areas = _spots(contrast > threshold)
        masses = np.bincount(labels.ravel(), contrast.ravel() ** 2) * (areas > 0)
        order = np.argsort(masses)[::-1]
        chosen, others = order[:count], order[count:]
        weakest = masses[chosen].min()
        if weakest > max(2 * masses[others].max(initial=0), most):
            spots = np.isin(labels, chosen)
            area = float(spots.sum()) / count
            best, most = _erased(Scene(picture, polarity, threshold, area, count), spots, bare), weakest
    return best
