import java.io.File;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.LongUnaryOperator;

/**
 * Usage: java Reloader FOLDER SECONDS. Loads the classes of call_graphs.py in turn, runs each until it has been
 * compiled, and has it unloaded. So their code and metadata keep taking each other's addresses. Those with even numbers
 * run only under even(), and the others under odd().
 */
public class Reloader {
	private static final int GRAPHS = 4;
	private static volatile long sink;

	static void even(LongUnaryOperator graph) {
		sink = graph.applyAsLong(sink);
	}

	static void odd(LongUnaryOperator graph) {
		sink = graph.applyAsLong(sink);
	}

	static double used() {
		return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
	}

	static void runOne(URL folder, int number) throws Exception {
		try (URLClassLoader loader = new URLClassLoader(new URL[] { folder })) {
			LongUnaryOperator graph = (LongUnaryOperator) loader.loadClass("Graph" + number).getConstructor().newInstance();

			for (double until = used() + 0.1; used() < until;)
				for (int i = 0; i < 200; i++)
					if (number % 2 == 0)
						even(graph);
					else
						odd(graph);
		}
	}

	public static void main(String[] arguments) throws Exception {
		URL folder = new File(arguments[0]).toURI().toURL();

		for (int round = 0; used() < Double.parseDouble(arguments[1]); round++) {
			runOne(folder, round % GRAPHS);
			System.gc();
		}
		System.out.println(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() + " unloaded");
	}
}
