#define COUNT(array) (sizeof(array) / sizeof *(array))

static double larger(double a, double b) { return b > a ? b : a; }

static double smaller(double a, double b) { return b < a ? b : a; }
