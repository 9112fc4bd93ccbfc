// A launch with 16 buffers, compiled with KERNEL as the bare template's name and with <float> written out.
#include <curail/curail.hpp>

#ifndef KERNEL
#define KERNEL sum
#endif

template <class T>
__global__ void sum(T* total, const T* a, const T* b, const T* c, const T* d, const T* e, const T* f, const T* g,
                    const T* h, const T* i, const T* j, const T* k, const T* l, const T* m, const T* n, const T* o) {
  *total = *a + *b + *c + *d + *e + *f + *g + *h + *i + *j + *k + *l + *m + *n + *o;
}

int main() {
  curail::device_buffer<float> total(1), in(1);
  curail::launch<1, 1>(KERNEL, total, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in);
}
