"""The PennyLane devices and transforms that are known to compute what a QNode's gates say."""

from functools import partial
from typing import Any

from qfmsym.core.errors import QfmsymError

# By class, as a subclass or a plugin may take the same name and add noise.
_EXACT_SIMULATORS = {
    "pennylane.devices.default_qubit.DefaultQubit",
    "pennylane.devices.default_mixed.DefaultMixed",
    "pennylane.devices.default_clifford.DefaultClifford",
    "pennylane.devices.reference_qubit.ReferenceQubit",
    "pennylane_lightning.lightning_qubit.lightning_qubit.LightningQubit",
    "pennylane_lightning.lightning_gpu.lightning_gpu.LightningGPU",
    "pennylane_lightning.lightning_kokkos.lightning_kokkos.LightningKokkos",
}
# These rewrite a circuit and leave each expectation value as it is.
_REWRITES = (
    "broadcast_expand",
    "cancel_inverses",
    "combine_global_phases",
    "commute_controlled",
    "compile",
    "convert_to_numpy_parameters",
    "decompose",
    "defer_measurements",
    "diagonalize_measurements",
    "merge_amplitude_embedding",
    "merge_rotations",
    "pattern_matching_optimization",
    "remove_barrier",
    "single_qubit_fusion",
    "split_non_commuting",
    "split_to_single_terms",
    "transpile",
    "undo_swaps",
    "unitary_to_rot",
)
_REMEDY = "Pass ideal=True to take the QNode's gates alone, without its device and transforms."


def _function_of(transform: Any) -> Any:
    """Return the function on tapes that a transform applies, whatever its options."""
    if isinstance(transform, partial):
        transform = transform.func
    return getattr(transform, "tape_transform", None)


def is_relabelling(qml: Any, transform: Any) -> bool:
    return _function_of(transform) is _function_of(qml.map_wires)


def _require_rewrite(qml: Any, transform: Any) -> None:
    function = _function_of(transform)
    known = [getattr(qml.transforms, name) for name in _REWRITES if hasattr(qml.transforms, name)]
    if function is None or function not in map(_function_of, known):
        name = getattr(function, "__name__", transform)
        raise QfmsymError(
            f"The transform {name} may change what the gates compute, as noise does. Only "
            f"map_wires and PennyLane's rewrites, such as compile, are read. {_REMEDY}"
        )
    if function is _function_of(qml.compile):
        for each in _passes(transform):
            _require_rewrite(qml, each)


def _passes(compilation: Any) -> Any:
    """Return the transforms that ``qml.compile`` was given in place of its default ones."""
    if args := getattr(compilation, "args", ()):
        return args[0]
    options = (
        compilation.keywords
        if isinstance(compilation, partial)
        else getattr(compilation, "kwargs", {})
    )
    return options.get("pipeline", ())


def _unwrapped(qml: Any, device: Any) -> tuple[Any, list[Any]]:
    """Return the device that transforms were applied to, and those transforms."""
    kind = type(device)
    if (kind.__module__, kind.__name__) != ("pennylane.devices.device_api", "TransformedDevice"):
        return device, []
    original, transforms = _unwrapped(qml, device.original_device)
    return original, [
        *transforms,
        qml.transforms.core.BoundTransform(device.transform, device.targs, device.tkwargs),
    ]


def _require_exact(device: Any) -> None:
    kind = type(device)
    if f"{kind.__module__}.{kind.__qualname__}" not in _EXACT_SIMULATORS:
        raise QfmsymError(
            f"The device {device.name} ({kind.__name__}) may add noise or be remote, so it is not "
            f"run. Only PennyLane's exact simulators, such as default.qubit, are read. {_REMEDY}"
        )
    if getattr(device, "readout_err", None):
        raise QfmsymError(
            f"The device has the readout error {device.readout_err}, which is noise. {_REMEDY}"
        )


def faithful_transforms(qml: Any, qnode: Any, ideal: bool) -> list[Any]:
    """List the transforms that act on the QNode's gates. Refuse any, or any device, not known to be safe.

    With ``ideal``, only those that relabel wires count.
    """
    own = list(qnode.compile_pipeline)
    if ideal:
        return [transform for transform in own if is_relabelling(qml, transform)]
    device, of_device = _unwrapped(qml, qnode.device)
    for transform in [*(each for each in own if not is_relabelling(qml, each)), *of_device]:
        _require_rewrite(qml, transform)
    _require_exact(device)
    return own + of_device
