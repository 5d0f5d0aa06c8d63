"""Any `torch.nn.Module` as an approximator."""

from typing import Any

import numpy as np

from learners.approximators.approximator import load_array
from learners.schedules import Geometric
from sim import InputError

_PLAIN_LAYERS = ("Sigmoid", "Tanh", "ReLU", "Identity")


def import_torch() -> Any:
    try:
        import torch
    except ImportError:
        raise InputError('this needs PyTorch: in a clone of Sojourn, run pip install ".[torch]"') from None
    return torch


class TorchModule:
    """Wraps a module that maps a vector of features to a cost for each action, and trains it by plain gradient steps.

    A saved policy can rebuild a `Sequential` of `Linear`, `Sigmoid`, `Tanh` and `ReLU` layers. Any other module is
    code, which a policy file never holds: give `learners.load` a new instance of it to put the weights in.
    """

    compilable = False
    default_step = Geometric(0.01, 0.0005)

    def __init__(self, module: Any) -> None:
        self.module = module
        if not list(module.parameters()):
            raise InputError("the module has no parameters to learn")

    def start(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        try:
            shape = self.values(np.zeros(inputs)).shape
        except RuntimeError as error:
            raise InputError(f"the module cannot take the agent's {inputs} inputs: {error}") from None
        if shape != (outputs,):
            raise InputError(f"the module gives outputs of shape {shape}, but the agent needs ({outputs},)")

    def values(self, state: np.ndarray) -> np.ndarray:
        with import_torch().no_grad():
            return np.asarray(self._forward(state).cpu().double())

    def update(self, state: np.ndarray, action: int, target: float, step: float) -> None:
        value, gradients = self._differentiate(state, action)
        with import_torch().no_grad():
            change = step * (target - value)
            for parameter, gradient in zip(self._parameters(), gradients, strict=True):
                parameter.addcmul_(gradient, change)

    def gradient(self, state: np.ndarray, action: int) -> np.ndarray:
        return _flat(self._differentiate(state, action)[1])

    def get_parameters(self) -> np.ndarray:
        return _flat(self._parameters())

    def set_parameters(self, parameters: np.ndarray) -> None:
        load_array(self.get_parameters(), parameters)  # only to check them
        own = self._parameters()
        import_torch().nn.utils.vector_to_parameters(own[0].new_tensor(parameters), own)

    def _parameters(self) -> list[Any]:
        return [parameter for parameter in self.module.parameters() if parameter.requires_grad]

    def _differentiate(self, state: np.ndarray, action: int) -> tuple[Any, Any]:
        value = self._forward(state)[action]
        return value, import_torch().autograd.grad(value, self._parameters(), materialize_grads=True)

    def _forward(self, state: np.ndarray) -> Any:
        return self.module(next(self.module.parameters()).new_tensor(state))

    def settings(self) -> dict[str, Any]:
        return {"layers": _describe(self.module), "dtype": str(next(self.module.parameters()).dtype)}

    @classmethod
    def rebuilt(cls, layers: list[list[Any]] | None, dtype: str, module: Any = None) -> "TorchModule":
        if module is not None:
            return cls(module)
        if layers is None:
            raise InputError("this policy has a torch module of your own: pass a new one, as in load(path, module=...)")
        torch = import_torch()
        classes = {name: getattr(torch.nn, name) for name in ("Linear", *_PLAIN_LAYERS)}
        built = torch.nn.Sequential(*(classes[name](*arguments) for name, *arguments in layers))
        return cls(built.double() if dtype == "torch.float64" else built)

    def state_dict(self) -> dict[str, Any]:
        return {name: tensor.cpu().numpy() for name, tensor in self.module.state_dict().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        try:
            self.module.load_state_dict({name: import_torch().tensor(array) for name, array in state.items()})
        except RuntimeError:
            raise InputError("the saved weights do not fit this torch module") from None


def _flat(tensors: Any) -> np.ndarray:
    return np.concatenate([tensor.detach().cpu().double().numpy().ravel() for tensor in tensors])


def _describe(module: Any) -> list[list[Any]] | None:
    nn = import_torch().nn
    if type(module) is not nn.Sequential or list(module._modules) != [str(place) for place in range(len(module))]:
        return None
    layers = []
    for layer in module:
        if type(layer) is nn.Linear:
            layers.append(["Linear", layer.in_features, layer.out_features, layer.bias is not None])
        elif type(layer) in [getattr(nn, name) for name in _PLAIN_LAYERS]:
            layers.append([type(layer).__name__])
        else:
            return None
    return layers
