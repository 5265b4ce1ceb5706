import org.junit.Assert;
import org.junit.Test;

public class SampleTest {
  @Test
  public void usesADependency() {
    Assert.assertEquals(System.getenv().getOrDefault("WRONG", "7"), Integer.toString(7));
  }
}
