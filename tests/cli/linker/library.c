/* The other half of features.c, as an object, an archive or a shared library. */
int library_data = 10, tentative[2] __attribute__((common));
__thread int library_tls = 30;
static __thread int one = 1, two = 2;

__attribute__((weak)) int overridden(void) { return 1; }
int library_function(void) { return 3; }
int library_reads(void) { return library_data + overridden(); }
int library_counts(void) { return library_tls + one++ + two++; }
int (*library_pointer(void))(void) { return library_function; }
const char *library_text(void) { return "the same text"; }
