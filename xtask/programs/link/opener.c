/* Runs the `main` of a shared library. */
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    void *library = dlopen("./plugin.so", RTLD_NOW);
    return library ? ((int (*)(void))dlsym(library, "main"))() : (puts(dlerror()), 1);
}
