// What C++ asks of an assembler and C does not: exception tables, COMDAT groups, guard
// variables, thread-local objects, and long names. With it, the rarer things that C can ask.
#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace shapes {

struct Shape {
  virtual ~Shape() = default;
  virtual long double area() const = 0;
};

template <typename Length, int Sides> struct Polygon : virtual Shape {
  explicit Polygon(Length side) : side(side) {
    if (side <= Length{})
      throw std::invalid_argument("a side of " + std::to_string(side));
  }
  long double area() const override { return static_cast<long double>(side) * side * Sides / 4; }
  Length side;
};

inline std::map<std::string, int> &census() {
  static std::map<std::string, int> counts;
  return counts;
}

} // namespace shapes

thread_local std::string last_error;
static __thread int depth;
extern __thread int outside_depth;
std::atomic<unsigned long> made;
char table[4096];

extern "C" int optional_hook(int) __attribute__((weak));
static int hook(int) __attribute__((weakref("optional_hook")));
extern "C" __attribute__((visibility("hidden"))) int twice(int x) { return 2 * x; }
extern "C" int doubled(int) __attribute__((alias("twice")));

static void *pick_scale() { return reinterpret_cast<void *>(twice); }
extern "C" void *resolve_scale() { return pick_scale(); }
extern "C" int scale(int) __attribute__((ifunc("resolve_scale")));

__attribute__((constructor(200))) static void prepare() { table[7] = 1; }

void blend(float *__restrict out, const float *__restrict in, const int *which, int count) {
  for (int i = 0; i < count; i++)
    out[i] = in[i] > 0.5f ? in[which[i]] * 3.25f + out[i] : -out[i];
}

int classify(int code) {
  switch (code) {
  case 0: return depth++;
  case 1: return outside_depth;
  case 2: return hook ? hook(code) : 0;
  case 3: return scale(code);
  case 4: return __builtin_popcount(code + depth);
  case 5: return table[depth];
  default: return -1;
  }
}

long double total_area(const std::vector<int> &sides) {
  long double total = 0;
  for (int side : sides) {
    try {
      std::unique_ptr<shapes::Shape> shape;
      if (side % 2)
        shape = std::make_unique<shapes::Polygon<int, 3>>(side);
      else
        shape = std::make_unique<shapes::Polygon<double, 4>>(side / 2.0);
      total += shape->area();
      made.fetch_add(1);
      shapes::census()[side % 2 ? "odd" : "even"]++;
    } catch (const std::logic_error &error) {
      last_error = error.what();
      std::puts(last_error.c_str());
    }
  }
  return total;
}
