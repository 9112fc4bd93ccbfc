extern "C" int first_plugin();
extern "C" int second_plugin();

int main() { return first_plugin() == 11 && second_plugin() == 21 && first_plugin() == 11 ? 0 : 1; }
