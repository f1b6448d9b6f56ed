// This table lists the names that a new package may not have, each followed by a space.
// The first group is Python 3.11's keyword.kwlist.
// clang-format off
"False None True and as assert async await break class continue def del elif else except finally "
"for from global if import in is lambda nonlocal not or pass raise return try while with yield "
// These are Python 3.11's sys.stdlib_module_names, then `test` and the modules of later versions.
"abc aifc antigravity argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb "
"binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop "
"collections colorsys compileall concurrent configparser contextlib contextvars copy copyreg "
"crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email "
"encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib "
"functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html "
"http idlelib imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 "
"linecache locale logging lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib "
"msvcrt multiprocessing netrc nis nntplib nt ntpath nturl2path numbers opcode operator optparse "
"os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib posix "
"posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri "
"random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve "
"shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile "
"sre_constants sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable "
"sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time "
"timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types "
"typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound "
"wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo test annotationlib compression "
"profiling "
// These are packages that a new project needs installed, and namespaces of torch.ops.
"cmake ninja numpy pip pytest scikit_build_core setuptools torch torch_arch_guard aten c10d prim "
"prims quantized "
