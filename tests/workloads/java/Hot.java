import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Usage: java Hot SECONDS. A second thread spends that CPU time in crunch, and prints a line once it is hot. */
public class Hot implements Runnable {
	private static volatile long sink;
	private final double seconds;

	Hot(double seconds) {
		this.seconds = seconds;
	}

	static long crunch(long value) {
		for (int i = 0; i < 20000; i++)
			value = value * 6364136223846793005L + i;
		return value;
	}

	@Override
	public void run() {
		ThreadMXBean threads = ManagementFactory.getThreadMXBean();

		for (int round = 0; threads.getCurrentThreadCpuTime() < seconds * 1e9; round++) {
			for (int i = 0; i < 50; i++)
				sink = crunch(sink);
			if (round == 200)
				System.out.println("hot");
		}
	}

	public static void main(String[] arguments) {
		new Thread(new Hot(Double.parseDouble(arguments[0])), "worker").start();
	}
}
