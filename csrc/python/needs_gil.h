// For the generated binding alone. cffi tells a free-threaded Python that its modules do not need
// the GIL, but the glue's globals rely on it. So cffi's entry point is renamed, and this one is
// used.
#ifdef Py_GIL_DISABLED
PyMODINIT_FUNC tp_py_init_binding(void);

PyMODINIT_FUNC PyInit__tflite_parse(void) {
  PyObject *module = tp_py_init_binding();
  if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_USED) != 0) Py_CLEAR(module);
  return module;
}

#define PyInit__tflite_parse tp_py_init_binding
#endif
