// Names of POSIX's that a program may use for itself, since neither CUDA nor the standard headers declare them.
#include <curail/curail.hpp>
#include <curail/texture.hpp>

int link, pause, read, sleep, signal, kill, mmap, readv, syscall;
enum { DIR, DT_DIR, SIGBUS, PROT_READ, MAP_SHARED, SYS_read, R_OK };
struct dirent {};
struct iovec {};
