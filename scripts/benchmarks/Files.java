import java.net.InetSocketAddress;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ResourceHandler;

/** Usage: java Files FOLDER. Serves it with Jetty, on loopback, and prints the address. */
public class Files {
	public static void main(String[] arguments) throws Exception {
		Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
		ResourceHandler files = new ResourceHandler();

		files.setResourceBase(arguments[0]);
		server.setHandler(files);
		server.start();
		System.out.println(server.getURI());
	}
}
