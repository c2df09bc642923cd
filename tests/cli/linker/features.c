/* Uses most of what a linker does for C, with library.c. It prints "ok", or the line that failed. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(fact) ((fact) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))

extern int library_data, library_function(void), library_reads(void), library_counts(void);
extern int (*library_pointer(void))(void);
extern const char *library_text(void);
extern __thread int library_tls;
extern int absent(void) __attribute__((weak));
extern const int __start_entries[], __stop_entries[];
extern char **environ, _end[];

int tentative[4] __attribute__((common));
int overridden(void) { return 2; }
static const int entry __attribute__((used, section("entries"))) = 40;
static __thread int own_tls = 5;
__thread char aligned_tls[8] __attribute__((aligned(256)));
static char order[4];
static int (*const table[])(void) = {library_function, overridden};

__attribute__((constructor)) static void last(void) { strcat(order, "c"); }
__attribute__((constructor(300))) static void second(void) { strcat(order, "b"); }
__attribute__((constructor(200))) static void first(void) { strcat(order, "a"); }
__attribute__((destructor)) static void finish(void) { puts("ok"); }

static int seven(void) { return 7; }
static int (*choose(void))(void) { return seven; }
int chosen(void) __attribute__((ifunc("choose")));
int (*volatile chosen_pointer)(void) = chosen;

static void *in_thread(void *unused) {
    CHECK(own_tls++ == 5 && library_tls++ == 30 && library_counts() == 31 + 3);
    CHECK((size_t)aligned_tls % 256 == 0 && aligned_tls[7]++ == 0);
    return unused;
}

int main(void) {
    pthread_t thread;
    in_thread(0);
    CHECK(!pthread_create(&thread, 0, in_thread, 0) && !pthread_join(thread, 0));
    CHECK(own_tls == 6 && library_tls == 31);
    library_data += tentative[3] + 1;
    CHECK(library_reads() == 11 + 2);
    CHECK(library_pointer() == library_function && table[library_data - 11] == library_function);
    CHECK(!absent && environ && _end > (char *)tentative);
    CHECK(__stop_entries - __start_entries == 1 && __start_entries[0] == 40);
    CHECK(!strcmp(order, "abc") && !strcmp(library_text(), "the same text"));
    CHECK(chosen() == 7 && chosen_pointer() == 7 && chosen_pointer == chosen);
    return 0;
}
