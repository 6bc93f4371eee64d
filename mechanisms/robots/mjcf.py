"""An MJCF file as the keys of a Robot. MuJoCo reads it, so defaults, includes and angles mean what they do there."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

import algebra
from algebra import InputError, InputTooLarge
from mechanisms.extras import from_extra
from mechanisms.robots.xml_files import label, parsed

_MOST_ELEMENTS = 50_000
_SOFT_BODIES = "composite", "flexcomp", "flex"
# None of these bears on the kinematics, and some would read files.
_DROPPED = (
    *("sensors", "actuators", "tendons", "pairs", "excludes", "keys", "tuples", "numerics", "skins", "geoms"),
    *("cameras", "lights", "meshes", "hfields", "materials", "textures", "plugins"),
)
_FREEDOMS = {"FREE": 6, "BALL": 3, "SLIDE": 1, "HINGE": 1}
_TYPES = {"BALL": "S", "SLIDE": "P", "HINGE": "R"}


def _check_size(root: Element, folder: Path, name: str) -> None:
    """Counts the elements as they will be once includes and copies are expanded, and refuses all but plain files."""

    @functools.cache
    def of_file(file: str, beside: Path) -> int:
        path = next((p for p in (folder / file, beside / file) if p.is_file()), None)
        if path is None:
            raise InputError(name, f"it includes {file[:200]!r}, which is no file")
        return of_model(parsed(algebra.read_text(path), str(path)), path.parent.resolve())

    def of_model(model: Element, beside: Path) -> int:
        models = [of_file(asset.get("file", ""), beside) for asset in model.iter("model")]
        return size(model, beside, max(models, default=0)) + sum(models)

    def size(element: Element, beside: Path, attached: int) -> int:
        if element.tag in _SOFT_BODIES:
            raise InputError(f"{name}: <{element.tag}>", "a soft body cannot be modelled")
        inner = sum(size(child, beside, attached) for child in element)
        if element.tag == "include":
            inner += of_file(element.get("file", ""), beside)
        count = element.get("count", "1").strip() if element.tag == "replicate" else "1"
        copies = int(count) if count.isdecimal() and len(count) < 9 else _MOST_ELEMENTS
        # An attached model may be declared in another file, so it counts as at least this.
        if (total := (1 + inner + (element.tag == "attach") * max(attached, 500)) * copies) > _MOST_ELEMENTS:
            raise InputTooLarge(name, f"it expands to more than {_MOST_ELEMENTS} elements")
        return total

    try:
        of_model(root, folder)
    except RecursionError:
        raise InputTooLarge(name, "its elements nest too deep, or it includes itself") from None


def _kind(value: Any) -> str:
    return value.name.rpartition("_")[2]


def _actuated(spec: Any) -> Iterator[str]:
    for actuator in spec.actuators:
        if _kind(actuator.trntype).startswith("JOINT"):
            yield actuator.target
        elif _kind(actuator.trntype) == "TENDON" and (tendon := spec.tendon(actuator.target)) is not None:
            yield from (wrap.target.name for wrap in tendon.path if _kind(wrap.type) == "JOINT" and wrap.target)


def _compiled(spec: Any, name: str) -> Any:
    for number, equality in enumerate(spec.equalities, 1):
        kind = _kind(equality.type).lower()
        if equality.active and kind not in ("connect", "weld", "joint"):
            raise InputError(f"{name}: equality {equality.name or number}", f"a {kind} equality cannot be modelled")
        if not equality.active:
            spec.delete(equality)
    for element in [element for key in _DROPPED for element in getattr(spec, key)]:
        spec.delete(element)
    for site in spec.sites:
        site.material, site.meshname, site.type, site.size = "", "", type(site.type).mjGEOM_CAPSULE, [1, 1, 1]
    for body in spec.bodies[1:]:
        body.mass, body.inertia, body.ipos, body.explicitinertial = 1, [1, 1, 1], [0, 0, 0], True
        body.fullinertia[0], body.compiler.inertiafromgeom, body.compiler.alignfree = np.nan, 0, False
    for joint in spec.joints:
        joint.align = 0
    spec.compiler.fusestatic, spec.memory, spec.nkey, spec.nuserdata = False, -1, 0, 0
    for key in (key for key in dir(spec) if key.startswith("nuser_")):
        setattr(spec, key, -1)
    return spec.compile()


def _unused(name: str, *taken: Any) -> str:
    return _unused(name + "'", *taken) if any(name in names for names in taken) else name


class _Reader:
    def __init__(self, mujoco: Any, model: Any, name: str) -> None:
        self._mujoco, self._model, self._name = mujoco, model, name
        self._bodies = [model.body(k).name or f"body {k}" for k in range(model.nbody)]
        self._names = [model.joint(k).name or f"joint {k}" for k in range(model.njnt)]
        self._frames, self.joints, self.loops, self.lock = (
            set(self._bodies),
            dict[str, Any](),
            list[Any](),
            dict[str, Any](),
        )
        for body in range(1, model.nbody):
            self._add_body(body)
        self._sites = [
            self._add_frame(
                model.site(k).name or f"site {k}", self._bodies[body], model.site_pos[k], model.site_quat[k]
            )
            for k, body in enumerate(model.site_bodyid)
        ]
        for number in range(model.neq):
            self._add_equality(number)

    def _add_frame(self, name: str, parent: str, position: Any, quaternion: Any = (1, 0, 0, 0)) -> str:
        self._frames.add(name := _unused(name, self._frames))
        self._fix(name, parent, position, quaternion)
        return name

    def _fix(self, child: str, parent: str, position: Any, quaternion: Any) -> None:
        place = {"position": [*map(float, position)], "quaternion": [*map(float, quaternion)]}
        joint = {"type": "fixed", "parent": parent, "child": child} | place
        self.joints[_unused(f"{child} mount", self.joints, self._names)] = joint

    def _add_body(self, body: int) -> None:
        model, parent = self._model, self._model.body_parentid[body]
        own = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        kinds = [_kind(self._mujoco.mjtJoint(model.jnt_type[k])) for k in own]
        before, position, quaternion = self._bodies[parent], model.body_pos[body], model.body_quat[body]
        if not own or (model.body_weldid[parent] == 0 and sum(map(_FREEDOMS.__getitem__, kinds)) == 6):
            self._fix(self._bodies[body], before, position, quaternion)
            return
        for k, kind in zip(own, kinds):
            child = self._bodies[body] if k == own[-1] else _unused(f"after {self._names[k]}", self._frames)
            joint = {"type": _TYPES[kind], "parent": before, "child": child, "at": model.jnt_pos[k].tolist()}
            joint |= {"position": [*map(float, position)], "quaternion": [*map(float, quaternion)]}
            if kind != "BALL":
                joint |= {"axis": model.jnt_axis[k].tolist(), "zero": self._zero(k)}
                joint |= {"limits": model.jnt_range[k].tolist()} if model.jnt_limited[k] else {}
            self.joints[self._names[k]], before, position, quaternion = joint, child, (0, 0, 0), (1, 0, 0, 0)

    def _zero(self, joint: int) -> float:
        return float(self._model.qpos0[self._model.jnt_qposadr[joint]])

    def _add_equality(self, number: int) -> None:
        model, name = self._model, self._model.equality(number).name or f"equality {number + 1}"
        first, second, data = model.eq_obj1id[number], model.eq_obj2id[number], model.eq_data[number]
        kind, name = _kind(self._mujoco.mjtEq(model.eq_type[number])), _unused(name, self.joints, self._frames)
        if kind == "JOINT":
            self._couple(name, first, second, data[:5])
            return
        if _kind(self._mujoco.mjtObj(model.eq_objtype[number])) == "SITE":
            frames = [self._sites[first], self._sites[second]]
        else:
            places = [(data[:3],), (data[3:6],)] if kind == "CONNECT" else [(data[3:6], data[6:10]), (data[:3],)]
            ends = zip((first, second), places)
            frames = [self._add_frame(f"{name} on {self._bodies[b]}", self._bodies[b], *place) for b, place in ends]
        # A weld that transmits no torque holds only its point.
        self.loops.append({"name": name, "frames": frames, "type": "weld" if kind == "WELD" and data[10] else "point"})

    def _couple(self, name: str, follower: int, leader: int, terms: np.ndarray) -> None:
        """MuJoCo's polynomial is between the joints' offsets from their reference values."""
        joint = self.joints.get(self._names[follower])
        if joint is None or "follows" in joint or self._names[follower] in self.lock:
            raise InputError(f"{self._name}: {name}", f"{self._names[follower]} is already fixed or coupled")
        if leader < 0:
            self.lock[self._names[follower]] = self._zero(follower) + float(terms[0])
        else:
            polynomial = np.polynomial.Polynomial(terms)(np.polynomial.Polynomial([-self._zero(leader), 1]))
            joint |= {"follows": self._names[leader], "polynomial": (polynomial + self._zero(follower)).coef.tolist()}


def read_mjcf(root: Element, text: str, path: Path | None, name: str) -> dict[str, Any]:
    """Includes are looked for beside the `path`, or else in the working folder."""
    mujoco, folder = from_extra("mujoco", "mujoco"), path.parent if path else Path()
    _check_size(root, folder, name)
    try:
        needs_folder = path and any(element.tag in ("include", "model") for element in root.iter())
        spec = mujoco.MjSpec.from_file(str(path)) if needs_folder else mujoco.MjSpec.from_string(text.lstrip())
        actuated, title = [*dict.fromkeys(_actuated(spec))], spec.modelname
        model = _compiled(spec, name)
    except InputError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(name, f"MuJoCo cannot read it: {' '.join(str(error).split())[:400]}") from None
    reader = _Reader(mujoco, model, name)
    keys = {"joints": reader.joints, "loops": reader.loops, "lock": reader.lock}
    keys["actuated"] = [joint for joint in actuated if joint in reader.joints]
    return {key: value for key, value in keys.items() if value} | label(title if root.get("model") else None)
