"""Accept only the devices and transforms that are known to compute what a QNode's gates say."""

from collections.abc import Callable, Iterable
from functools import partial

import pennylane as qml
from pennylane.devices import Device
from pennylane.transforms.core import BoundTransform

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


def _function_of(transform: object) -> Callable[..., object] | None:
    """Return the function on tapes that a transform applies, whatever its options."""
    if isinstance(transform, partial):
        transform = transform.func
    return getattr(transform, "tape_transform", None)


def is_relabelling(transform: object) -> bool:
    """Tell whether a transform is ``qml.map_wires``."""
    return _function_of(transform) is _function_of(qml.map_wires)


def _require_rewrite(transform: object) -> None:
    """Refuse a transform unless it is known to leave each expectation value as it is."""
    function = _function_of(transform)
    known = [_function_of(getattr(qml.transforms, name, None)) for name in _REWRITES]
    if function is None or function not in known:
        name = getattr(function, "__name__", transform)
        raise QfmsymError(
            f"The transform {name} may change what the gates compute, as noise does. Only "
            f"map_wires and PennyLane's rewrites, such as compile, are read. {_REMEDY}"
        )
    if function is _function_of(qml.compile):
        for each in _passes(transform):
            _require_rewrite(each)


def _passes(compilation: object) -> Iterable[object]:
    """Return the transforms that ``qml.compile`` was given in place of its default ones."""
    args = getattr(compilation, "args", ())
    if args:
        return args[0]
    if isinstance(compilation, partial):
        return compilation.keywords.get("pipeline", ())
    return getattr(compilation, "kwargs", {}).get("pipeline", ())


def _unwrapped(device: Device) -> tuple[Device, list[BoundTransform]]:
    """Return the device that transforms were applied to, and those transforms."""
    kind = type(device)
    if (kind.__module__, kind.__name__) != ("pennylane.devices.device_api", "TransformedDevice"):
        return device, []
    original, earlier = _unwrapped(device.original_device)
    last = BoundTransform(device.transform, device.targs, device.tkwargs)
    return original, [*earlier, last]


def _require_exact(device: Device) -> None:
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


def faithful_transforms(qnode: qml.QNode, ideal: bool) -> list[BoundTransform]:
    """List the transforms that act on the QNode's gates.

    A transform or a device that is not known to be safe is refused. With ``ideal``, nothing is
    refused, and only the transforms that relabel wires are listed.
    """
    of_qnode = list(qnode.compile_pipeline)
    if ideal:
        return [transform for transform in of_qnode if is_relabelling(transform)]
    for transform in of_qnode:
        if not is_relabelling(transform):
            _require_rewrite(transform)
    device, of_device = _unwrapped(qnode.device)
    for transform in of_device:
        _require_rewrite(transform)
    _require_exact(device)
    return of_qnode + of_device
