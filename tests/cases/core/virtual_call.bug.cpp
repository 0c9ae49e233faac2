// Main deletes a shape while the worker may still make a virtual call on it.
#include <mutex>
#include <thread>
#include <unistd.h>

#ifdef FLIP
enum { MAIN_DELAY = 0, WORKER_DELAY = 80000 };
#else
enum { MAIN_DELAY = 80000, WORKER_DELAY = 0 };
#endif

struct Shape {
    virtual ~Shape() = default;
    virtual int area() const = 0;
};

struct Square : Shape {
    int side = 3;
    ~Square() override = default; // FREE
    int area() const override {
        return side * side; // USE
    }
};

static volatile int sink;

static std::mutex status_mutex;
static const char *volatile status;

static void set_status(const char *text) {
    std::lock_guard guard(status_mutex);
    status = text;
}

static void measure(const Shape *shape) {
    usleep(WORKER_DELAY);
    sink = shape->area(); // USE
    set_status("measured");
}

int main() {
    Shape *shape = new Square;

    std::thread worker(measure, shape);
    usleep(MAIN_DELAY);
    set_status("closing");
    delete shape; // FREE
    worker.join();
}
