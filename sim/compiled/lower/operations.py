"""The machine operations, as LLVM. `{0}` is the first operand, `{r}` the result and `{t}` a temporary."""

from sim.compiled.ir.layouts import EXTRA_SHIFT

RAW, HEADER, REGISTER = (f", !tbaa !{number}" for number in (2, 4, 6))  # memory of different kinds cannot overlap

_COMPARISONS = {"lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge", "eq": "eq", "ne": "ne"}
_OF_FLOATS = {"lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "eq": "oeq", "ne": "une"}
_WIDEN = "{r} = zext i1 {t} to i64"
_POINTER = "{t} = inttoptr i64 {0} to ptr"
_AT_REGISTER = "{t} = getelementptr i64, ptr @registers, i64 {0}"

OPERATIONS = {
    **{
        name: f"{{r}} = {name} i64 {{0}}, {{1}}"
        for name in ["add", "sub", "mul", "and", "or", "xor", "shl", "ashr", "lshr", "sdiv", "srem", "udiv", "urem"]
    },
    **{name: f"{{r}} = {name} double {{0}}, {{1}}" for name in ("fadd", "fsub", "fmul", "fdiv")},
    **{name: f"{{t}} = icmp {code} i64 {{0}}, {{1}}\n{_WIDEN}" for name, code in _COMPARISONS.items()},
    **{f"f{name}": f"{{t}} = fcmp {code} double {{0}}, {{1}}\n{_WIDEN}" for name, code in _OF_FLOATS.items()},
    **{name: f"{{r}} = call double @llvm.{name}.f64(double {{0}})" for name in ("fabs", "floor", "rint", "sqrt")},
    **{
        f"peek{bits}": f"{_POINTER}\n{{t}}a = load i{bits}, ptr {{t}}{RAW}\n{{r}} = zext i{bits} {{t}}a to i64"
        for bits in (8, 32)
    },
    **{
        f"poke{bits}": f"{_POINTER}\n{{t}}a = trunc i64 {{1}} to i{bits}\nstore i{bits} {{t}}a, ptr {{t}}{RAW}"
        for bits in (8, 32)
    },
    "peek64": f"{_POINTER}\n{{r}} = load i64, ptr {{t}}{RAW}",
    "poke64": f"{_POINTER}\nstore i64 {{1}}, ptr {{t}}{RAW}",
    "peek_float": f"{_POINTER}\n{{r}} = load double, ptr {{t}}{RAW}",
    "poke_float": f"{_POINTER}\nstore double {{1}}, ptr {{t}}{RAW}",
    "copy": f"{_POINTER}\n{{t}}a = inttoptr i64 {{1}} to ptr\n"
    "call void @llvm.memmove.p0.p0.i64(ptr {t}, ptr {t}a, i64 {2}, i1 0)",
    "prefetch": f"{_POINTER}\ncall void @llvm.prefetch.p0(ptr {{t}}, i32 0, i32 3, i32 1)",
    "copysign": "{r} = call double @llvm.copysign.f64(double {0}, double {1})",
    "leading_zeros": "{r} = call i64 @llvm.ctlz.i64(i64 {0}, i1 0)",
    "fneg": "{r} = fneg double {0}",
    "not": "{r} = xor i64 {0}, 1",
    "to_float": "{r} = sitofp i64 {0} to double",
    "truncate": "{r} = fptosi double {0} to i64",
    "bits": "{r} = bitcast double {0} to i64",
    "is": f"{{t}} = icmp eq ptr {{0}}, {{1}}\n{_WIDEN}",
    "address": "{r} = ptrtoint ptr {0} to i64",
    "items": "{t} = ptrtoint ptr {0} to i64\n{t}a = icmp eq i64 {t}, 0\n{t}b = add i64 {t}, 8\n"
    "{r} = select i1 {t}a, i64 0, i64 {t}b",
    "header": f"{{r}} = load i64, ptr {{0}}{HEADER}",
    "set_header": f"store i64 {{1}}, ptr {{0}}{HEADER}",
    "length": f"{{t}} = load i64, ptr {{0}}{HEADER}\n{{r}} = lshr i64 {{t}}, {EXTRA_SHIFT}",
    "register": f"{_AT_REGISTER}\n{{r}} = load i64, ptr {{t}}{REGISTER}",
    "set_register": f"{_AT_REGISTER}\nstore i64 {{1}}, ptr {{t}}{REGISTER}",
    "serve": "call void @serve(i64 {0})",
}
