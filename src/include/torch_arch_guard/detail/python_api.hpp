// This file includes Python.h for the import hook, in a way that adds no link-time requirement to
// the user's module.
#pragma once

// In a debug build, Python.h would make MSVC link the debug build of Python, which few users have.
// So _DEBUG is hidden from Python.h, after the C runtime's headers have seen it.
#if defined(_MSC_VER) && defined(_DEBUG) && !defined(Py_DEBUG)
#include <corecrt.h>
#include <yvals.h>
#pragma push_macro("_DEBUG")
#undef _DEBUG
#include <Python.h>
#pragma pop_macro("_DEBUG")
#else
#include <Python.h>
#endif

// The hook's references to Python are weak, because a program without Python may load a library
// that only registers ops. References from the project's other sources are not affected.
#if defined(__ELF__)
#pragma weak PyBool_FromLong
#pragma weak PyBytes_AsString
#pragma weak PyCFunction_NewEx
#pragma weak PyCMethod_New
#pragma weak PyCapsule_GetPointer
#pragma weak PyCapsule_New
#pragma weak PyDict_New
#pragma weak PyDict_SetItemString
#pragma weak PyErr_CheckSignals
#pragma weak PyErr_Clear
#pragma weak PyErr_SetObject
#pragma weak PyErr_SetString
#pragma weak PyErr_WarnEx
#pragma weak PyEval_RestoreThread
#pragma weak PyEval_SaveThread
#pragma weak PyExc_ImportError
#pragma weak PyExc_RuntimeWarning
#pragma weak PyExc_ValueError
#pragma weak PyImport_ImportModule
#pragma weak PyList_Append
#pragma weak PyList_New
#pragma weak PyLong_FromString
#pragma weak PyModuleDef_Init
#pragma weak PyModuleDef_Type
#pragma weak PyModule_GetDict
#pragma weak PyObject_ASCII
#pragma weak PyObject_Call
#pragma weak PyObject_CallFunction
#pragma weak PyObject_CallMethod
#pragma weak PyObject_GetAttrString
#pragma weak PyObject_SetAttrString
#pragma weak PySys_GetObject
#pragma weak PyTuple_New
#pragma weak PyType_IsSubtype
#pragma weak PyUnicode_AsASCIIString
#pragma weak PyUnicode_EncodeFSDefault
#pragma weak PyUnicode_FromString
#pragma weak Py_BuildValue
#pragma weak Py_DecRef
#pragma weak Py_GetVersion
#pragma weak _PyObject_CallFunction_SizeT
#pragma weak _PyObject_CallMethod_SizeT
#pragma weak _Py_BuildValue_SizeT
#endif
