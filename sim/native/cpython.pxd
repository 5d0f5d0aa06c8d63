# What the engine uses of CPython's C API, beyond Cython's own declarations.
from cpython.object cimport PyObject

cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        const char* name
        int type
        Py_ssize_t offset
        int flags
    enum: T_OBJECT_EX, READONLY

cdef extern from "Python.h":
    ctypedef struct PyVarObject
    ctypedef struct PyDictObject:
        void* ma_values
    ctypedef struct Layout "PyTypeObject":
        Py_ssize_t tp_weaklistoffset, tp_dictoffset
    ctypedef object (*PyCFunction)(object, PyObject*)
    int PyIter_Send(object, object, PyObject**) except -1
    bint PyGen_CheckExact(object)
    PyObject* _PyType_Lookup(type, object)
    object PyObject_GenericGetDict(object, void*)
    bint PyObject_GC_IsTracked(object)
    void PyObject_GC_Track(void*)
    void PyObject_GC_UnTrack(void*)
    Py_ssize_t Py_REFCNT(object)
    Py_ssize_t PyDict_GET_SIZE(object)
    long long PyLong_AsLongLongAndOverflow(object, int*) except? -1
    void Py_SET_SIZE(PyVarObject*, Py_ssize_t)
    PyObject** PySequence_Fast_ITEMS(object)
    PyCFunction PyCFunction_GetFunction(object) except NULL
    object PyDescr_NewMember(type, PyMemberDef*)
